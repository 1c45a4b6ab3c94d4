#pragma once

#include <string_view>

#include "pm/control/link.hpp"

namespace roster::proxy {

// The way from one proxy to mpirun.
struct Uplink {
  control::Link& link;
  int proxy;

  void send(control::Kind kind, int subject = 0, std::string_view payload = {},
            std::string_view more = {}) const {
    link.send({kind, proxy, subject, payload}, more);
  }
};

}  // namespace roster::proxy
