#include "mpi/coll/queue.hpp"

namespace roster::mpi {

void finish(Routine routine, Channel& channel) {
  if (!routine.is_done()) {
    Waiter waiter;
    for (std::uint64_t seen = Routine::steps; !routine.poll(); waiter.step()) {
      if (std::exchange(seen, Routine::steps) != Routine::steps) waiter.restart();
    }
  }
  if (channel.error) [[unlikely]] {
    const auto error = std::move(channel.error);
    raise(error->code, "{}", error->what());
  }
}

CollectiveQueue::CollectiveQueue(Context context, int channel_number, Ref<Group> local,
                                 Ref<Group> remote)
    : channel_{context, channel_number},
      team_(channel_, std::move(local)),
      remote_(std::move(remote)) {}

void CollectiveQueue::run(const Collective& collective) {
  if (last_ != nullptr) [[unlikely]] {
    wait_until([this] { return last_ == nullptr; });
  }
  finish(carry_out(collective, team_, remote_.get()), channel_);
}

CollectiveRequest::~CollectiveRequest() = default;

void CollectiveRequest::start() {
  running_ = true;
  if (CollectiveRequest* const predecessor = std::exchange(queue_.last_, this)) {
    predecessor->successor_ = this;
    begun_ = false;
    return;
  }
  begun_ = true;
  routine_ = carry_out(collective_, queue_.team_, queue_.remote_.get());
  routine_.is_done() ? end() : start_task(*this);
}

bool CollectiveRequest::advance() {
  const std::uint64_t before = Routine::steps;
  const bool begins = !std::exchange(begun_, true);
  if (begins) routine_ = carry_out(collective_, queue_.team_, queue_.remote_.get());
  if (!routine_.poll()) return begins || Routine::steps != before;
  stop_task(*this);
  end();
  return true;
}

void CollectiveRequest::end() {
  routine_ = {};
  error_ = std::move(queue_.channel_.error);
  running_ = false;
  if (successor_ == nullptr) {
    queue_.last_ = nullptr;
  } else {
    start_task(*std::exchange(successor_, nullptr));
  }
}

}  // namespace roster::mpi
