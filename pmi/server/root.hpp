// The PMI server at the root of the launch tree: the whole key-value store, the last step of each
// fence, published names and spawn requests. It does no I/O, so mpirun uses it as it is.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "pmi/server/job.hpp"
#include "pmi/server/listeners.hpp"

namespace roster::pmi {

class Root {
 public:
  explicit Root(RootListener& listener);
  ~Root();

  // Comes before any child hears of the group.
  void add_group(const Group& group);
  void from_child(int child, std::string_view message);

  void spawn_succeeded(int ticket, int group);
  void spawn_failed(int ticket, const std::string& cause);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace roster::pmi
