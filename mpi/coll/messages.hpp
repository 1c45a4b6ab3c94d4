// The point-to-point messages of one step of a collective. Start some, then `co_await` the lot,
// which leaves it ready for the next step.
#pragma once

#include "mpi/coll/team.hpp"
#include "mpi/p2p/transfer.hpp"

namespace roster::mpi {

class Messages {
 public:
  // `world_ranks` gives the world rank of each rank that send and receive name.
  Messages(Channel& channel, std::span<const int> world_ranks, std::size_t capacity)
      : channel_(channel), peers_(world_ranks), transfers_(capacity * sizeof(Transfer)) {}
  explicit Messages(Team& team, std::size_t capacity = 2)
      : Messages(team.channel, team.world_ranks, capacity) {}

  Messages& send(int peer, const Buffer& data);
  Messages& receive(int peer, const Buffer& data);
  bool poll();

 private:
  Transfer& next_transfer() { return *new (transfers_.as<Transfer>() + started_++) Transfer; }

  Channel& channel_;
  std::span<const int> peers_;
  Scratch transfers_;
  std::size_t started_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace roster::mpi
