// The transports that this rank has open, and which of them reaches each peer.
#pragma once

#include <string>
#include <vector>

#include "transport/shm/shm_transport.hpp"
#include "transport/transport.hpp"

namespace roster::mpi {

struct Wiring {
  transport::shm::ShmTransport* shm = nullptr;  // null if no host-mate shares memory
  std::vector<transport::Transport*> networks;
};

inline Wiring wiring;

// Collective. Opens only what the job's shape needs, and connects to nobody.
void wire_up(transport::Receiver& receiver);
void close_wiring();

// Both ends of a pair make the same choice. `rank` is not this one.
transport::Transport& transport_to(int rank);

// Throws if a peer or the launcher has died. `suspect` is being waited for, or is negative.
void check_wiring(int suspect);

// For MP_PRINTENV: the transport within each host and between each pair of hosts.
std::string describe_wiring();

}  // namespace roster::mpi
