#include "mpi/comm/communicator.hpp"

#include <climits>
#include <numeric>

#include "mpi/coll/queue.hpp"
#include "mpi/comm/error_handler.hpp"
#include "mpi/comm/info.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

constexpr Context world_context = 0;
constexpr Context self_context = 2;
constexpr int context_count_bits = 38;

enum ChannelNumber : int { main_channel, joint_channel, first_spare_channel };

void predefine_communicator(MPI_Comm handle, const char* name, Context context,
                            std::vector<int> members) {
  const auto comm = make<Communicator>(context, make<Group>(std::move(members)), nullptr);
  comm->name = name;
  comm->predefine(handle);
}

}  // namespace

Context new_context() {
  static Context last = self_context;
  last += 2;
  return static_cast<Context>(job.rank) << context_count_bits | last;
}

Communicator::Communicator(Context first_context, Ref<Group> local, Ref<Group> remote)
    : Object(kind),
      context(first_context),
      rank(local->rank),
      size(local->size()),
      peer_count((remote ? remote : local)->size()),
      local_group(std::move(local)),
      remote_group(std::move(remote)),
      error_handler(&from_handle<ErrorHandler>(MPI_ERRORS_ARE_FATAL)),
      peer_world_ranks_((remote_group ? remote_group : local_group)->world_ranks.data()) {}

Communicator::~Communicator() = default;

std::string Communicator::description() const {
  if (!name.empty()) return name;
  return is_inter() ? "the intercommunicator" : "the communicator";
}

void Communicator::refuse_peer(int peer, int error_class) const {
  raise(error_class, "{} {} is not in {}, whose {}ranks are 0 to {}",
        error_class == MPI_ERR_ROOT ? "the root" : "rank", peer, description(),
        is_inter() ? "remote " : "", peer_count - 1);
}

CollectiveQueue& Communicator::open_queue() {
  queue_ = std::make_unique<CollectiveQueue>(context + 1, main_channel, local_group, remote_group);
  return *queue_;
}

CollectiveQueue& Communicator::joint_queue() {
  if (!is_inter()) return queue();
  if (!joint_queue_) {
    const bool local_first = local_group->world_ranks[0] < remote_group->world_ranks[0];
    joint_queue_ = std::make_unique<CollectiveQueue>(
        context + 1, joint_channel,
        local_first ? united(*local_group, *remote_group) : united(*remote_group, *local_group),
        nullptr);
  }
  return *joint_queue_;
}

std::unique_ptr<CollectiveQueue> Communicator::make_queue() {
  constexpr int spare_channels = INT_MAX / collective_kinds - first_spare_channel;
  queues_made_ = (queues_made_ + 1) % spare_channels;
  return std::make_unique<CollectiveQueue>(context + 1, first_spare_channel + queues_made_,
                                           local_group, remote_group);
}

void start_communicators() {
  std::vector<int> everybody(job.size);
  std::iota(everybody.begin(), everybody.end(), 0);
  predefine_communicator(MPI_COMM_WORLD, "MPI_COMM_WORLD", world_context, std::move(everybody));
  predefine_communicator(MPI_COMM_SELF, "MPI_COMM_SELF", self_context, {job.rank});
}

void run_finalize_callbacks() {
  for (MPI_Comm handle : {MPI_COMM_SELF, MPI_COMM_WORLD}) {
    communicator(handle).attributes.clear(handle);
  }
}

}  // namespace roster::mpi
