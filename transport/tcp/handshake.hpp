// How the two ends of a new connection prove that they know the job's secret, without sending it.
//
//   both:        a greeting: who I am, whether I dialled, and a fresh nonce
//   higher rank: a keyed hash of both greetings
//   lower rank:  likewise, unless the pair already has a connection
//
// So the lower rank alone picks the connection when there are several to choose from.
#pragma once

#include <array>
#include <cstdint>

#include "base/descriptor.hpp"
#include "transport/secret.hpp"

namespace roster::transport::tcp {

struct Identity {
  int rank;
  int size;
  Secret secret;
};

class Handshake {
 public:
  enum class State : std::uint8_t { pending, proven, failed };

  // `dialled` is the rank that this end called, or -1. The socket may still be connecting.
  Handshake(Descriptor socket, const Identity& self, int dialled);

  // Never waits. On `failed`, errno tells why.
  State advance();
  // Takes a proven connection into use. Empty if it has broken meanwhile.
  Descriptor accept();

  int descriptor() const { return socket_.get(); }
  bool wants_to_write() const { return !greeted_; }
  bool has_heard_greeting() const { return heard_ >= sizeof(Greeting); }
  int dialled() const { return dialled_; }
  int peer() const { return incoming_.greeting.rank; }  // once proven

 private:
  struct Greeting {
    std::array<char, 8> protocol;
    std::int32_t rank;
    std::int32_t has_dialled;
    Secret nonce;
  };

  bool is_plausible(const Greeting& greeting) const;
  Secret proof(const Greeting& prover, const Greeting& verifier) const;
  bool send_proof();

  Descriptor socket_;
  const Identity* self_;
  int dialled_;
  Greeting greeting_;
  bool greeted_ = false;
  struct {
    Greeting greeting;
    Secret proof;
  } incoming_{};
  std::size_t heard_ = 0;
};

}  // namespace roster::transport::tcp
