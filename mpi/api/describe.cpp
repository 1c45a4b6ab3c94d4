#include "mpi/api/describe.hpp"

#include <numeric>

#include "mpi/comm/topology.hpp"

namespace roster::mpi {
namespace {

// A rank's part in a collective that has a root.
struct Role {
  bool is_root;
  bool is_served;  // it has a block of its own; in one group, so has the root
};

Role role_of(const Communicator& comm, int root) {
  if (comm.is_inter() && (root == MPI_ROOT || root == MPI_PROC_NULL))
    return {root == MPI_ROOT, false};
  comm.check_peer(root, MPI_ERR_ROOT);
  return {!comm.is_inter() && root == comm.rank, true};
}

void check_own_block(std::size_t sent, std::size_t expected, bool may_be_shorter = false) {
  if (sent == expected || (sent < expected && may_be_shorter)) return;
  raise(sent > expected ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT,
        "the counts do not match: this rank sends itself {} bytes, and expects {}", sent, expected);
}

// Gather and scatter: `own` is each rank's side, and `all` the root's.
void describe_rooted(Communicator& comm, int root, const Side& own, const Side& all,
                     Blocks& own_block, Blocks& all_blocks) {
  const Role role = role_of(comm, root);
  if (role.is_root) all_blocks = all.blocks(comm.peer_count);
  if (role.is_served)
    own_block = role.is_root && own.is_in_place() ? all_blocks[root] : own.buffer();
}

Reducer reducer_of(const Reduction& call) {
  return {from_handle<Operation>(call.op), datatype(call.type)};
}

const void* values_of(const Communicator& comm, const Reduction& call) {
  return call.send == MPI_IN_PLACE && !comm.is_inter() ? call.receive : call.send;
}

Blocks irregular_blocks(const Side& side, int ranks) {
  const bool typed = side.form == Side::Form::typed;
  side.counts.checked(ranks, "counts");
  side.offsets.checked(ranks, "displacements");
  if (typed) checked_array(side.types, ranks, "datatypes");
  Blocks blocks;
  blocks.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    if (side.counts[rank] == 0) {
      blocks.append({});
      continue;
    }
    Datatype& type = datatype(typed ? side.types[rank] : side.type);
    const MPI_Aint offset = side.offsets[rank] * (typed ? 1 : type.extent);
    const void* const address = side.is_in_place() ? side.address : displaced(side.address, offset);
    blocks.append(Buffer::checked(address, side.counts[rank], type));
  }
  return blocks;
}

}  // namespace

Blocks Side::blocks(int ranks) const {
  if (form != Form::regular) return irregular_blocks(*this, ranks);
  if (ranks == 0) return {};
  Datatype& element = datatype(type);
  const Buffer first = Buffer::checked(address, count, element);
  return {first, count * element.extent};
}

Collective describe_bcast(Communicator& comm, const Side& data, int root) {
  const Role role = role_of(comm, root);
  return {.pattern = Pattern::bcast,
          .receive = role.is_root || role.is_served ? data.buffer() : Buffer(),
          .root = root};
}

Collective describe_gather(Communicator& comm, const Side& send, const Side& receive, int root) {
  const bool regular = receive.form == Side::Form::regular;
  Collective gather{.pattern = regular ? Pattern::gather : Pattern::gatherv, .root = root};
  describe_rooted(comm, root, send, receive, gather.send, gather.receive);
  if (!comm.is_inter() && root == comm.rank)
    check_own_block(gather.send[0].bytes, gather.receive[root].bytes, !regular);
  return gather;
}

Collective describe_scatter(Communicator& comm, const Side& send, const Side& receive, int root) {
  const bool regular = send.form == Side::Form::regular;
  Collective scatter{.pattern = regular ? Pattern::scatter : Pattern::scatterv, .root = root};
  describe_rooted(comm, root, receive, send, scatter.receive, scatter.send);
  if (!comm.is_inter() && root == comm.rank)
    check_own_block(scatter.send[root].bytes, scatter.receive[0].bytes, !regular);
  return scatter;
}

Collective describe_allgather(Communicator& comm, const Side& send, const Side& receive) {
  Collective allgather{
      .pattern = receive.form == Side::Form::regular ? Pattern::allgather : Pattern::allgatherv,
      .receive = receive.blocks(comm.peer_count)};
  allgather.send =
      send.is_in_place() && !comm.is_inter() ? allgather.receive[comm.rank] : send.buffer();
  if (!comm.is_inter())
    check_own_block(allgather.send.single().bytes, allgather.receive[comm.rank].bytes);
  return allgather;
}

Collective describe_alltoall(Communicator& comm, const Side& send, const Side& receive) {
  constexpr Pattern patterns[] = {Pattern::alltoall, Pattern::alltoallv, Pattern::alltoallw};
  const bool regular = receive.form == Side::Form::regular;
  const bool in_place = send.is_in_place() && !comm.is_inter();
  Collective alltoall{.pattern = patterns[static_cast<int>(receive.form)],
                      .send = (in_place ? receive : send).blocks(comm.peer_count),
                      .receive = receive.blocks(comm.peer_count),
                      .overwrites_send = in_place || (regular && send.address == receive.address)};
  if (!comm.is_inter())
    check_own_block(alltoall.send[comm.rank].bytes, alltoall.receive[comm.rank].bytes, !regular);
  return alltoall;
}

Collective describe_neighbours(Communicator& comm, Pattern pattern, const Side& send,
                               const Side& receive) {
  const Topology& topology = topology_of(comm);
  const auto destinations = static_cast<int>(topology.destinations.size());
  const bool one_block = pattern == Pattern::neighbor_allgather && destinations != 0;
  return {.pattern = pattern,
          .send = one_block ? Blocks(send.buffer()) : send.blocks(destinations),
          .receive = receive.blocks(static_cast<int>(topology.sources.size())),
          .topology = &topology};
}

Collective describe_reduce(Communicator& comm, const Reduction& call, int root) {
  const Role role = role_of(comm, root);
  if (!role.is_root && !role.is_served) return {.pattern = Pattern::reduce, .root = root};
  Datatype& type = datatype(call.type);
  const void* const values = role.is_root ? values_of(comm, call) : call.send;
  return {.pattern = Pattern::reduce,
          .send = role.is_served ? Buffer::checked(values, call.count, type) : Buffer(),
          .receive = role.is_root ? Buffer::checked(call.receive, call.count, type) : Buffer(),
          .root = root,
          .reducer = reducer_of(call)};
}

Collective describe_reduction(Communicator& comm, Pattern pattern, const Reduction& call) {
  if (comm.is_inter() && pattern != Pattern::allreduce) {
    raise(MPI_ERR_COMM, "a scan is not defined for an intercommunicator");
  }
  Datatype& type = datatype(call.type);
  const bool has_result = pattern != Pattern::exscan || comm.rank != 0;
  return {.pattern = pattern,
          .send = Buffer::checked(values_of(comm, call), call.count, type),
          .receive = has_result ? Buffer::checked(call.receive, call.count, type) : Buffer(),
          .reducer = reducer_of(call)};
}

Collective describe_reduce_scatter(Communicator& comm, const Reduction& call,
                                   std::optional<Numbers> counts) {
  Side values(values_of(comm, call), call.count, call.type);
  std::vector<MPI_Count> offsets;
  if (counts) {
    offsets = counts->first(comm.size, "counts");
    std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), MPI_Count{0});
    values = {values.address, *counts, offsets.data(), call.type};
  }
  return {.pattern = counts ? Pattern::reduce_scatter : Pattern::reduce_scatter_block,
          .send = values.blocks(comm.size),
          .receive =
              Buffer::checked(call.receive, counts ? (*counts)[comm.rank] : call.count, call.type),
          .reducer = reducer_of(call)};
}

}  // namespace roster::mpi
