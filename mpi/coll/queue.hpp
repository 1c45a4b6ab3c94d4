// Runs collectives: blocking, nonblocking and persistent.
//
// All ranks start a communicator's collectives in the same order, so a queue runs them one after
// another. Persistent ones may be started in any order, so each has a queue of its own.
#pragma once

#include <vector>

#include "mpi/coll/collective.hpp"
#include "mpi/p2p/request.hpp"

namespace roster::mpi {

class CollectiveRequest;

// Waits for a routine of that channel, and raises what went wrong in it.
void finish(Routine routine, Channel& channel);

class CollectiveQueue {
 public:
  CollectiveQueue(Context context, int channel_number, Ref<Group> local, Ref<Group> remote);

  void run(const Collective& collective);

  // For the library's own use: everybody's `own`, by rank.
  template <typename Value>
  std::vector<Value> collect(const Value& own) {
    std::vector<Value> all(team_.size);
    run(Collective::internal(Pattern::allgather, Buffer::of_bytes(&own, sizeof own),
                             {Buffer::of_bytes(all.data(), sizeof own), sizeof own}));
    return all;
  }

 private:
  friend class CollectiveRequest;

  Channel channel_;
  Team team_;
  Ref<Group> remote_;
  CollectiveRequest* last_ = nullptr;  // of the unfinished ones, which link to their successors
};

class CollectiveRequest : public Request, public Recycled, private Task {
 public:
  // `describe()` gives the collective, which is thus built in place. With no queue, the request is
  // persistent; otherwise it still has to be started.
  template <typename Describe>
  CollectiveRequest(Communicator& owner, CollectiveQueue* queue, const Describe& describe)
      : Request(&owner, queue == nullptr),
        collective_(describe()),
        own_queue_(queue == nullptr ? owner.make_queue() : nullptr),
        queue_(queue == nullptr ? *own_queue_ : *queue) {}
  ~CollectiveRequest() override;

  void start() override;
  bool is_complete() override { return !running_; }
  int result(MPI_Status& /*status*/) override { return error_ ? error_->code : MPI_SUCCESS; }
  std::string describe_error() const override { return error_->what(); }

 private:
  bool advance() override;
  void end();

  Collective collective_;
  std::unique_ptr<CollectiveQueue> own_queue_;
  CollectiveQueue& queue_;
  Routine routine_;
  CollectiveRequest* successor_ = nullptr;
  bool running_ = false;
  bool begun_ = false;
  std::unique_ptr<MpiError> error_;
};

}  // namespace roster::mpi
