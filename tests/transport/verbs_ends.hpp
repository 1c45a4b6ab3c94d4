// Ends of the verbs transport within one process, for hosts that have an adapter.
#pragma once

#include <unistd.h>

#include <algorithm>

#include "transport/verbs/verbs_transport.hpp"

namespace roster::transport::verbs {

inline Options options_from_environment() { return Options(Settings::from_environment(environ)); }

// Makes the ends of one job, which may talk once all are made. Each starts from another port.
class EndMaker {
 public:
  explicit EndMaker(int size) : addresses_(std::make_shared<std::vector<std::string>>(size)) {}

  // `shrink` may make a port seem less able than it is.
  std::unique_ptr<VerbsTransport> make(Receiver& receiver, int rank,
                                       const Options& options = options_from_environment(),
                                       void (*shrink)(LocalPort&) = nullptr) const {
    auto ports = find_ports(options);
    if (shrink != nullptr) std::ranges::for_each(ports, shrink);
    const std::vector<int> nearness(ports.size());
    const int size = static_cast<int>(addresses_->size());
    auto end = std::make_unique<VerbsTransport>(
        receiver, choose_rails(std::move(ports), nearness, options.rails, rank, size), options,
        Owner{rank, size, [addresses = addresses_](int peer) { return (*addresses)[peer]; },
              [](int peer) { return fmt::format("rank {}", peer); },
              [](std::string_view warning) { fail("{}", warning); }});
    (*addresses_)[rank] = end->address();
    return end;
  }

 private:
  std::shared_ptr<std::vector<std::string>> addresses_;
};

}  // namespace roster::transport::verbs
