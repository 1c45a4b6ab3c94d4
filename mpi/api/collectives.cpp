// Entry points: the collectives. Each has six, which differ only in the width of their counts and
// in how they run, so a macro writes them from one list of parameters.
#include "mpi/api/describe.hpp"
#include "mpi/api/guard.hpp"
#include "mpi/coll/queue.hpp"

using namespace roster::mpi;

namespace {

// A reference to an entry point's lambda, so that the guards below are compiled once.
class Description {
 public:
  template <typename Describe>
  Description(const Describe& describe)
      : lambda_(&describe), call_([](const void* lambda, Communicator& on) {
          return (*static_cast<const Describe*>(lambda))(on);
        }) {}

  Collective operator()(Communicator& on) const { return call_(lambda_, on); }

 private:
  const void* lambda_;
  Collective (*call_)(const void*, Communicator&);
};

[[gnu::noinline]] int run_collective(const char* call, MPI_Comm comm, Description describe) {
  return guarded(call, comm, [&] {
    Communicator& on = communicator(comm);
    on.queue().run(describe(on));
  });
}

[[gnu::noinline]] int request_collective(const char* call, MPI_Comm comm, bool persistent,
                                         MPI_Request* handle, Description describe) {
  return guarded(call, comm, [&] {
    Communicator& on = communicator(comm);
    required(handle, "request");
    auto* const request =
        new CollectiveRequest(on, persistent ? nullptr : &on.queue(), [&] { return describe(on); });
    *handle = give_handle<Request>(*request);
    if (!persistent) request->start();
  });
}

}  // namespace

// `description` may use the parameters, and the communicator as `on`.
#define THREE_FORMS(Name, Nonblocking, suffix, description, ...)                                  \
  extern "C" [[gnu::visibility("default")]] int MPI_##Name##suffix(__VA_ARGS__) {                 \
    return run_collective(__func__, comm, [&](Communicator& on) { return description; });         \
  }                                                                                               \
  extern "C" [[gnu::visibility("default")]] int MPI_##Nonblocking##suffix(__VA_ARGS__,            \
                                                                          MPI_Request* request) { \
    return request_collective(__func__, comm, false, request,                                     \
                              [&](Communicator& on) { return description; });                     \
  }                                                                                               \
  extern "C" [[gnu::visibility("default")]] int MPI_##Name##_init##suffix(__VA_ARGS__, MPI_Info,  \
                                                                          MPI_Request* request) { \
    return request_collective(__func__, comm, true, request,                                      \
                              [&](Communicator& on) { return description; });                     \
  }

// The parameters' Count and Offset take their meaning from these namespaces.
namespace small_counts {
using Count = int;
using Offset = int;
}  // namespace small_counts
namespace large_counts {
using Count = MPI_Count;
using Offset = MPI_Aint;
}  // namespace large_counts

#define SIX_FORMS(Name, Nonblocking, description, ...)                        \
  namespace small_counts {                                                    \
  THREE_FORMS(Name, Nonblocking, , description, __VA_ARGS__, MPI_Comm comm)   \
  }                                                                           \
  namespace large_counts {                                                    \
  THREE_FORMS(Name, Nonblocking, _c, description, __VA_ARGS__, MPI_Comm comm) \
  }

// The parameters of one side, and the CallSide that they make.
#define REGULAR(Pointer, side) Pointer side, Count side##_count, MPI_Datatype side##_type
#define VARYING(Pointer, side) \
  Pointer side, const Count side##_counts[], const Offset side##_offsets[], MPI_Datatype side##_type
#define TYPED(Pointer, Bytes, side)                                        \
  Pointer side, const Count side##_counts[], const Bytes side##_offsets[], \
      const MPI_Datatype side##_types[]
#define AS_REGULAR(side) CallSide(side, side##_count, side##_type)
#define AS_VARYING(side) CallSide(side, side##_counts, side##_offsets, side##_type)
#define AS_TYPED(side) CallSide(side, side##_counts, side##_offsets, side##_types)
#define REDUCTION const void *send, void *receive, Count count, MPI_Datatype type, MPI_Op op
#define AS_REDUCTION (Reduction{send, receive, count, type, op})

THREE_FORMS(Barrier, Ibarrier, , (std::ignore = on, Collective(Pattern::barrier)), MPI_Comm comm)

SIX_FORMS(Bcast, Ibcast, describe_bcast(on, AS_REGULAR(data), root), REGULAR(void*, data), int root)

SIX_FORMS(Gather, Igather, describe_gather(on, AS_REGULAR(send), AS_REGULAR(receive), root),
          REGULAR(const void*, send), REGULAR(void*, receive), int root)

SIX_FORMS(Gatherv, Igatherv, describe_gather(on, AS_REGULAR(send), AS_VARYING(receive), root),
          REGULAR(const void*, send), VARYING(void*, receive), int root)

SIX_FORMS(Scatter, Iscatter, describe_scatter(on, AS_REGULAR(send), AS_REGULAR(receive), root),
          REGULAR(const void*, send), REGULAR(void*, receive), int root)

SIX_FORMS(Scatterv, Iscatterv, describe_scatter(on, AS_VARYING(send), AS_REGULAR(receive), root),
          VARYING(const void*, send), REGULAR(void*, receive), int root)

SIX_FORMS(Allgather, Iallgather, describe_allgather(on, AS_REGULAR(send), AS_REGULAR(receive)),
          REGULAR(const void*, send), REGULAR(void*, receive))

SIX_FORMS(Allgatherv, Iallgatherv, describe_allgather(on, AS_REGULAR(send), AS_VARYING(receive)),
          REGULAR(const void*, send), VARYING(void*, receive))

SIX_FORMS(Alltoall, Ialltoall, describe_alltoall(on, AS_REGULAR(send), AS_REGULAR(receive)),
          REGULAR(const void*, send), REGULAR(void*, receive))

SIX_FORMS(Alltoallv, Ialltoallv, describe_alltoall(on, AS_VARYING(send), AS_VARYING(receive)),
          VARYING(const void*, send), VARYING(void*, receive))

SIX_FORMS(Alltoallw, Ialltoallw, describe_alltoall(on, AS_TYPED(send), AS_TYPED(receive)),
          TYPED(const void*, Offset, send), TYPED(void*, Offset, receive))

SIX_FORMS(Neighbor_allgather, Ineighbor_allgather,
          describe_neighbours(on, Pattern::neighbor_allgather, AS_REGULAR(send),
                              AS_REGULAR(receive)),
          REGULAR(const void*, send), REGULAR(void*, receive))

SIX_FORMS(Neighbor_allgatherv, Ineighbor_allgatherv,
          describe_neighbours(on, Pattern::neighbor_allgather, AS_REGULAR(send),
                              AS_VARYING(receive)),
          REGULAR(const void*, send), VARYING(void*, receive))

SIX_FORMS(Neighbor_alltoall, Ineighbor_alltoall,
          describe_neighbours(on, Pattern::neighbor_alltoall, AS_REGULAR(send),
                              AS_REGULAR(receive)),
          REGULAR(const void*, send), REGULAR(void*, receive))

SIX_FORMS(Neighbor_alltoallv, Ineighbor_alltoallv,
          describe_neighbours(on, Pattern::neighbor_alltoall, AS_VARYING(send),
                              AS_VARYING(receive)),
          VARYING(const void*, send), VARYING(void*, receive))

SIX_FORMS(Neighbor_alltoallw, Ineighbor_alltoallw,
          describe_neighbours(on, Pattern::neighbor_alltoall, AS_TYPED(send), AS_TYPED(receive)),
          TYPED(const void*, MPI_Aint, send), TYPED(void*, MPI_Aint, receive))

SIX_FORMS(Reduce, Ireduce, describe_reduce(on, AS_REDUCTION, root), REDUCTION, int root)

SIX_FORMS(Allreduce, Iallreduce, describe_reduction(on, Pattern::allreduce, AS_REDUCTION),
          REDUCTION)

SIX_FORMS(Scan, Iscan, describe_reduction(on, Pattern::scan, AS_REDUCTION), REDUCTION)

SIX_FORMS(Exscan, Iexscan, describe_reduction(on, Pattern::exscan, AS_REDUCTION), REDUCTION)

SIX_FORMS(Reduce_scatter_block, Ireduce_scatter_block, describe_reduce_scatter(on, AS_REDUCTION),
          REDUCTION)

SIX_FORMS(Reduce_scatter, Ireduce_scatter,
          describe_reduce_scatter(on, {send, receive, 0, type, op}, counts), const void* send,
          void* receive, const Count counts[], MPI_Datatype type, MPI_Op op)
