// A communicator: who is in it, and the context that keeps its messages apart from all others.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "mpi/comm/attributes.hpp"
#include "mpi/comm/group.hpp"
#include "mpi/handle.hpp"

namespace roster::mpi {

class CollectiveQueue;
class ErrorHandler;
class Info;
struct Topology;

// Unique in the job and never reused: it holds its creator's world rank and a count. So members
// need not agree on a free one, and threads that create communicators cannot collide.
using Context = std::uint64_t;

// An even context for the program's messages; the odd one after it is for collectives.
Context new_context();

class Communicator : public Object {
 public:
  using Handle = MPI_Comm;
  static constexpr Kind kind = Kind::communicator;

  // `remote` is null except in an intercommunicator.
  Communicator(Context first_context, Ref<Group> local, Ref<Group> remote);
  ~Communicator() override;

  bool is_inter() const { return static_cast<bool>(remote_group); }

  // Peers are the ranks that a message can name: the remote group's in an intercommunicator.
  bool has_peer(int peer) const { return static_cast<unsigned>(peer) < unsigned(peer_count); }
  int world_rank_of(int peer) const { return peer_world_ranks_[peer]; }
  void check_peer(int peer, int error_class = MPI_ERR_RANK) const {
    if (!has_peer(peer)) [[unlikely]] {
      refuse_peer(peer, error_class);
    }
  }

  // Its name, or else its size, for messages.
  std::string description() const;

  // Where its collectives run.
  CollectiveQueue& queue() { return queue_ ? *queue_ : open_queue(); }
  // The same, but with both groups of an intercommunicator as one.
  CollectiveQueue& joint_queue();
  // One more, for a persistent collective. All members must ask in the same order.
  std::unique_ptr<CollectiveQueue> make_queue();

  Context context;
  const int rank;
  const int size;
  const int peer_count;
  const Ref<Group> local_group;
  const Ref<Group> remote_group;

  Ref<ErrorHandler> error_handler;
  Ref<Info> hints;
  std::shared_ptr<const Topology> topology;
  std::string name;
  Attributes attributes;

  // What MPI_Comm_attach_buffer gave it; only mpi/p2p knows the type.
  std::shared_ptr<void> send_buffer;

 private:
  [[noreturn, gnu::cold]] void refuse_peer(int peer, int error_class) const;
  CollectiveQueue& open_queue();

  const int* const peer_world_ranks_;
  std::unique_ptr<CollectiveQueue> queue_;
  std::unique_ptr<CollectiveQueue> joint_queue_;
  int queues_made_ = 0;
};

inline Communicator& communicator(MPI_Comm handle) { return from_handle<Communicator>(handle); }

// The end of MPI_Init: creates MPI_COMM_WORLD and MPI_COMM_SELF, and sends nothing.
void start_communicators();
// The start of MPI_Finalize: deletes their attributes, whose callbacks may still use all of MPI.
void run_finalize_callbacks();

}  // namespace roster::mpi
