#include "pm/mpirun/proxies/tree.hpp"

namespace roster::mpirun {

// Neighbours in the host list share a branch, as they are likely to share a switch.
void arrange_tree(std::span<control::Member> members, std::size_t fanout, int parent) {
  for (std::size_t branches = fanout == 0 ? members.size() : fanout; !members.empty(); --branches) {
    const std::size_t size = (members.size() + branches - 1) / branches;
    members.front().parent = parent;
    arrange_tree(members.subspan(1, size - 1), fanout, members.front().id);
    members = members.subspan(size);
  }
}

}  // namespace roster::mpirun
