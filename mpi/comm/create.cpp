#include "mpi/comm/create.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "mpi/coll/messages.hpp"
#include "mpi/coll/queue.hpp"
#include "mpi/comm/error_handler.hpp"
#include "mpi/runtime/job.hpp"

namespace roster::mpi {
namespace {

Ref<Communicator> make_child(const Communicator& parent, Context context, Ref<Group> local,
                             Ref<Group> remote) {
  auto child = make<Communicator>(context, std::move(local), std::move(remote));
  child->error_handler = parent.error_handler;
  return child;
}

// Rank 0 sends the context straight into the copy, which this keeps alive meanwhile.
class DuplicationRequest : public CollectiveRequest {
 public:
  DuplicationRequest(Communicator& parent, Communicator& copy)
      : CollectiveRequest(parent, &parent.joint_queue(),
                          [&] {
                            return Collective::internal(
                                Pattern::bcast, {},
                                Buffer::of_bytes(&copy.context, sizeof(Context)));
                          }),
        copy_(&copy) {}

 private:
  Ref<Communicator> copy_;
};

// What each rank brings to the making of a communicator.
struct Application {
  Context context;
  std::int64_t color;
  int key;
  int world_rank;  // negative if it stays out
};

template <typename Value>
void spread(Team& team, std::span<Value> values, int root) {
  finish(bcast(team, Buffer::of_bytes(values.data(), values.size_bytes()), root), team.channel);
}

Routine swap_data(Channel& channel, int world_rank, Buffer outgoing, Buffer incoming) {
  Messages messages(channel, std::span(&world_rank, 1), 2);
  co_await messages.receive(0, incoming).send(0, outgoing);
}

}  // namespace

void Duplication::wait() const {
  wait_until([this] { return request->is_complete(); });
  MPI_Status ignored{};
  if (const int code = request->result(ignored); code != MPI_SUCCESS)
    raise(code, "{}", request->describe_error());
}

Duplication start_duplicating(Communicator& parent) {
  const auto copy = make_child(parent, new_context(), parent.local_group, parent.remote_group);
  copy->topology = parent.topology;
  const Ref<Request> request = new DuplicationRequest(parent, *copy);
  request->start();
  try {
    parent.attributes.copy_to(handle_of(parent), copy->attributes);
  } catch (const MpiError&) {
    Duplication{copy, request}.wait();
    copy->attributes.clear(handle_of(*copy));
    throw;
  }
  return {copy, request};
}

Ref<Communicator> split(Communicator& parent, std::optional<std::int64_t> color, int key) {
  auto applications = parent.joint_queue().collect(
      Application{new_context(), color.value_or(0), key, color ? job.rank : -1});
  if (!color) return {};
  std::erase_if(applications,
                [&](const auto& it) { return it.world_rank < 0 || it.color != *color; });
  const Context context = applications.front().context;
  std::ranges::stable_sort(applications, {}, &Application::key);
  std::vector<int> local;
  std::vector<int> remote;
  for (const Application& application : applications) {
    const bool is_remote =
        parent.is_inter() && parent.remote_group->contains(application.world_rank);
    (is_remote ? remote : local).push_back(application.world_rank);
  }
  if (parent.is_inter() && remote.empty()) return {};
  const bool same_ranks = local == parent.local_group->world_ranks;
  return make_child(parent, context,
                    same_ranks ? parent.local_group : make<Group>(std::move(local)),
                    remote.empty() ? nullptr : make<Group>(std::move(remote)));
}

Context meeting_context(Context parent, std::string_view tag) {
  // The top two bits, 10, set it apart from every communicator's and from the runtime's.
  const Context hash = std::hash<std::string>()(fmt::format("{} {}", parent, tag));
  return Context{1} << 63 | hash >> 2;
}

Ref<Communicator> create_from_group(Group& members, Context meeting) {
  if (members.rank == MPI_UNDEFINED) return {};
  Channel channel{meeting};
  Team team(channel, &members);
  Context context = new_context();
  spread(team, std::span(&context, 1), 0);
  return make<Communicator>(context, &members, nullptr);
}

Ref<Communicator> connect_groups(Group& local, Context meeting, const Leaders& leaders) {
  struct Introduction {
    Context context;
    std::size_t size;
  };
  const Introduction ours{new_context(), local.world_ranks.size()};
  Introduction theirs{};
  std::vector<int> remote;
  if (local.rank == leaders.local) {
    Channel bridge{leaders.meeting};
    const auto swap = [&](const auto& outgoing, const auto& incoming) {
      finish(swap_data(bridge, leaders.remote_in_world,
                       Buffer::of_bytes(outgoing.data(), outgoing.size_bytes()),
                       Buffer::of_bytes(incoming.data(), incoming.size_bytes())),
             bridge);
    };
    swap(std::span(&ours, 1), std::span(&theirs, 1));
    theirs.context = std::min(ours.context, theirs.context);
    remote.resize(theirs.size);
    swap(std::span(local.world_ranks), std::span(remote));
  }
  Channel channel{meeting};
  Team team(channel, &local);
  spread(team, std::span(&theirs, 1), leaders.local);
  remote.resize(theirs.size);
  spread(team, std::span(remote), leaders.local);
  const auto remote_group = make<Group>(std::move(remote));
  if (const auto shared = filtered(local, *remote_group, true); !shared.empty()) {
    raise(MPI_ERR_COMM, "world rank {} is in both groups", shared.front());
  }
  return make<Communicator>(theirs.context, &local, remote_group);
}

Ref<Communicator> merge_groups(Communicator& inter, bool high) {
  auto applications = inter.joint_queue().collect(Application{new_context(), 0, high, job.rank});
  std::ranges::stable_sort(applications, {}, &Application::key);
  std::vector<int> members;
  members.reserve(applications.size());
  for (const Application& application : applications) members.push_back(application.world_rank);
  return make_child(inter, applications.front().context, make<Group>(std::move(members)), nullptr);
}

}  // namespace roster::mpi
