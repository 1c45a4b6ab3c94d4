// Entry points: asking about communicators, making them and freeing them.
#include "mpi/api/arguments.hpp"
#include "mpi/api/made.hpp"
#include "mpi/coll/queue.hpp"
#include "mpi/comm/create.hpp"
#include "mpi/comm/error_handler.hpp"
#include "mpi/comm/info.hpp"

using namespace roster::mpi;

namespace {

constexpr std::string_view resource_hint = "mpi_hw_resource_type";
constexpr std::string_view assertion_hints[] = {
    "mpi_assert_no_any_tag", "mpi_assert_no_any_source", "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking", "mpi_assert_strict_persistent_collective_ordering"};

Info& hints_of(Communicator& comm) {
  if (!comm.hints) {
    comm.hints = make<Info>();
    for (const auto key : assertion_hints) comm.hints->set(key, "false");
    comm.hints->set("mpi_memory_alloc_kinds", "mpi,system");
  }
  return *comm.hints;
}

// Keeps the hints that the standard defines, and ignores the others.
void take_hints(Communicator& comm, const Info* info) {
  if (info == nullptr) return;
  for (const auto key : assertion_hints) {
    const std::string* const value = info->find(key);
    if (value != nullptr && (*value == "true" || *value == "false"))
      hints_of(comm).set(key, *value);
  }
}

Communicator& of_kind(Communicator& comm, bool inter) {
  if (comm.is_inter() != inter) {
    raise(MPI_ERR_COMM, inter ? "this call needs an intercommunicator"
                              : "this call does not take an intercommunicator");
  }
  return comm;
}

Group& subgroup_of(const Communicator& parent, MPI_Group handle) {
  Group& members = group(handle);
  if (const auto outsiders = filtered(members, *parent.local_group, false); !outsiders.empty()) {
    raise(MPI_ERR_GROUP, "the group has world rank {}, which {} lacks", outsiders.front(),
          parent.description());
  }
  return members;
}

Ref<Communicator> configured(Ref<Communicator> comm, ErrorHandler& handler,
                             const Info* info = nullptr) {
  if (!comm) return {};
  comm->error_handler = &handler;
  take_hints(*comm, info);
  return comm;
}

// Blocks if `request` is absent.
int duplicate(const char* call, MPI_Comm comm, MPI_Info info, MPI_Comm* result,
              std::optional<MPI_Request*> request = {}) {
  return make_communicator(call, comm, result, [&](Communicator& parent) {
    const Info* const hints = optional_info(info);
    if (request) required(*request, "request");
    const Duplication duplication = start_duplicating(parent);
    take_hints(*duplication.copy, hints);
    if (request) {
      **request = give_handle(*duplication.request);
    } else {
      duplication.wait();
    }
    return duplication.copy;
  });
}

Context meeting_under(const Communicator& parent, std::string_view purpose, int tag) {
  return meeting_context(parent.context,
                         fmt::format("{} {}", purpose, non_negative(tag, "tag", MPI_ERR_TAG)));
}

Context meeting_named(std::string_view purpose, const char* tag) {
  return meeting_context(0, fmt::format("{} named {}", purpose, checked_text(tag, "tag")));
}

// Errors in the calls that have no parent go to the handler that they are given.
template <typename Body>
int make_from_groups(const char* call, MPI_Info info, MPI_Errhandler handler, MPI_Comm* result,
                     const Body& body) {
  return guarded(call, [&] {
    auto& error_handler = from_handle<ErrorHandler>(handler);
    try {
      required(result, "new communicator") = MPI_COMM_NULL;
      if (const auto made = configured(body(), error_handler, optional_info(info)))
        *result = give_handle(*made);
      return static_cast<int>(MPI_SUCCESS);
    } catch (const MpiError& error) {
      remember_error(error.code, call, error.what());
      error_handler.call(MPI_COMM_NULL, error.code);
      return error.code;
    }
  });
}

int free_communicator(const char* call, MPI_Comm* comm, bool synchronises) {
  return guarded(call, comm == nullptr ? MPI_COMM_NULL : *comm, [&] {
    Communicator& freed = communicator(required(comm, "communicator"));
    if (freed.is_predefined()) raise(MPI_ERR_COMM, "a predefined communicator cannot be freed");
    freed.attributes.clear(*comm);
    if (synchronises) freed.joint_queue().run(Collective::internal(Pattern::barrier));
    free_handle<Communicator>(comm, MPI_COMM_NULL);
  });
}

}  // namespace

int MPI_Comm_size(MPI_Comm comm, int* size) {
  return guarded(__func__, comm, [&] { required(size, "size") = communicator(comm).size; });
}

int MPI_Comm_rank(MPI_Comm comm, int* rank) {
  return guarded(__func__, comm, [&] { required(rank, "rank") = communicator(comm).rank; });
}

int MPI_Comm_remote_size(MPI_Comm comm, int* size) {
  return guarded(__func__, comm,
                 [&] { required(size, "size") = of_kind(communicator(comm), true).peer_count; });
}

int MPI_Comm_test_inter(MPI_Comm comm, int* flag) {
  return guarded(__func__, comm, [&] { required(flag, "flag") = communicator(comm).is_inter(); });
}

int MPI_Comm_group(MPI_Comm comm, MPI_Group* result) {
  return guarded(__func__, comm,
                 [&] { required(result, "group") = give_handle(*communicator(comm).local_group); });
}

int MPI_Comm_remote_group(MPI_Comm comm, MPI_Group* result) {
  return guarded(__func__, comm, [&] {
    required(result, "group") = give_handle(*of_kind(communicator(comm), true).remote_group);
  });
}

int MPI_Comm_compare(MPI_Comm first, MPI_Comm second, int* result) {
  return guarded(__func__, first, [&] {
    const Communicator& one = communicator(first);
    const Communicator& other = communicator(second);
    int likeness = one.is_inter() == other.is_inter() ? one.local_group->compare(*other.local_group)
                                                      : MPI_UNEQUAL;
    if (likeness != MPI_UNEQUAL && one.is_inter()) {
      likeness = std::max(likeness, one.remote_group->compare(*other.remote_group));
    }
    required(result, "result") =
        likeness == MPI_IDENT && first != second ? MPI_CONGRUENT : likeness;
  });
}

int MPI_Comm_get_info(MPI_Comm comm, MPI_Info* info) {
  return guarded(__func__, comm, [&] {
    required(info, "info") = give_handle(*hints_of(communicator(comm)).copy());
  });
}

int MPI_Comm_set_info(MPI_Comm comm, MPI_Info info) {
  return guarded(__func__, comm, [&] { take_hints(communicator(comm), optional_info(info)); });
}

// No job is spawned by another, and many programs ask just to find that out.
int MPI_Comm_get_parent(MPI_Comm* result) {
  return guarded(__func__, [&] { required(result, "parent") = MPI_COMM_NULL; });
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* result) {
  return duplicate(__func__, comm, MPI_INFO_NULL, result);
}

int MPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result) {
  return duplicate(__func__, comm, info, result);
}

int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* result, MPI_Request* request) {
  return duplicate(__func__, comm, MPI_INFO_NULL, result, request);
}

int MPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm* result, MPI_Request* request) {
  return duplicate(__func__, comm, info, result, request);
}

int MPI_Comm_create(MPI_Comm comm, MPI_Group handle, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    const Group& members = subgroup_of(parent, handle);
    if (members.rank == MPI_UNDEFINED) return split(parent, std::nullopt, 0);
    return split(parent, parent.is_inter() ? 0 : members.world_ranks.front(), members.rank);
  });
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group handle, int tag, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    Group& members = subgroup_of(of_kind(parent, false), handle);
    return configured(create_from_group(members, meeting_under(parent, "group", tag)),
                      *parent.error_handler);
  });
}

int MPI_Comm_create_from_group(MPI_Group handle, const char* tag, MPI_Info info,
                               MPI_Errhandler handler, MPI_Comm* result) {
  return make_from_groups(__func__, info, handler, result, [&] {
    return create_from_group(group(handle), meeting_named("group", tag));
  });
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    if (color == MPI_UNDEFINED) return split(parent, std::nullopt, key);
    return split(parent, non_negative(color, "color"), key);
  });
}

int MPI_Comm_split_type(MPI_Comm comm, int kind, int key, MPI_Info info, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    const Info* const hints = optional_info(info);
    const std::string* const named = hints == nullptr ? nullptr : hints->find(resource_hint);
    std::string_view resource;
    if (kind == MPI_COMM_TYPE_SHARED) {
      resource = "mpi_shared_memory";
    } else if (kind == MPI_COMM_TYPE_HW_GUIDED || kind == MPI_COMM_TYPE_RESOURCE_GUIDED) {
      if (named != nullptr) resource = *named;
    } else if (kind != MPI_UNDEFINED && kind != MPI_COMM_TYPE_HW_UNGUIDED) {
      raise(MPI_ERR_ARG, "{} is not a way to split a communicator", kind);
    }
    // Ranks that stay out do not say which kind of split it is, but must go through its steps.
    const auto kinds = parent.joint_queue().collect(kind);
    auto made = std::ranges::count(kinds, MPI_COMM_TYPE_HW_UNGUIDED) != 0
                    ? split_by_any_hardware(parent, kind != MPI_UNDEFINED, key, resource)
                    : split_by_hardware(parent, resource, key);
    if (made && kind != MPI_COMM_TYPE_SHARED) hints_of(*made).set(resource_hint, resource);
    // MPI 4.0 has the name come back in the caller's own info object.
    if (made && kind == MPI_COMM_TYPE_HW_UNGUIDED && hints != nullptr)
      from_handle<Info>(info).set(resource_hint, resource);
    return configured(made, *parent.error_handler, hints);
  });
}

int MPI_Get_hw_resource_info(MPI_Info* info) {
  return guarded(__func__, [&] { required(info, "info") = give_handle(*hardware_info()); });
}

int MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    of_kind(parent, false).check_peer(leader);
    Leaders leaders{.local = leader};
    if (parent.rank == leader) {
      const Communicator& between = communicator(bridge);
      between.check_peer(remote_leader);
      leaders = {leader, between.world_rank_of(remote_leader),
                 meeting_under(between, "leaders", tag)};
    }
    const Context meeting = meeting_under(parent, "members", 0);
    return configured(connect_groups(*parent.local_group, meeting, leaders), *parent.error_handler);
  });
}

int MPI_Intercomm_create_from_groups(MPI_Group handle, int leader, MPI_Group remote_group,
                                     int remote_leader, const char* tag, MPI_Info info,
                                     MPI_Errhandler handler, MPI_Comm* result) {
  return make_from_groups(__func__, info, handler, result, [&]() -> Ref<Communicator> {
    Group& local = group(handle);
    if (local.rank == MPI_UNDEFINED || remote_group == MPI_GROUP_EMPTY) return {};
    Leaders leaders{.local = local.checked_rank(leader)};
    if (local.rank == leader) {
      const Group& remote = group(remote_group);
      leaders = {leader, remote.world_ranks[remote.checked_rank(remote_leader)],
                 meeting_named("leaders", tag)};
    }
    return connect_groups(local, meeting_named("members", tag), leaders);
  });
}

int MPI_Intercomm_merge(MPI_Comm comm, int high, MPI_Comm* result) {
  return make_communicator(__func__, comm, result, [&](Communicator& parent) {
    return merge_groups(of_kind(parent, true), high != 0);
  });
}

int MPI_Comm_free(MPI_Comm* comm) { return free_communicator(__func__, comm, false); }
int MPI_Comm_disconnect(MPI_Comm* comm) { return free_communicator(__func__, comm, true); }
