// The PMI tree's own messages. Each is a byte that says who gets it, and a piece.
#include <exception>

#include "pmi/server/branch.hpp"
#include "pmi/server/root.hpp"
#include "tests/fuzz/input.hpp"

namespace {

using namespace roster::pmi;

// Whatever a vertex makes of its input, it must say something that its neighbours can read.
struct Neighbours : RootListener, BranchListener {
  static void read(const auto& unpack) {
    try {
      unpack();
    } catch (const std::exception&) {
      roster::fuzz::require(false, "a vertex sends sound messages");
    }
  }
  void send_to_child(int /*child*/, std::string message) override {
    read([&] { unpack_downward(message); });
  }
  void send_to_parent(std::string message) override {
    read([&] { unpack_upward(message); });
  }
  void rank_aborted(RankId /*rank*/, int /*code*/, const std::string& /*message*/) override {}
  void rank_failed(RankId /*rank*/, const std::string& /*cause*/) override {}
  void fence_broken(RankId /*missing*/) override {}
  void fence_abandoned(RankId /*missing*/) override {}
  void spawn_requested(int /*ticket*/, SpawnRequest /*request*/) override {}
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  const Group group{.name = "job",
                    .app_sizes = {3},
                    .machine_of_rank = {0, 1, 2},
                    .local_ranks = {{0}},
                    .children = {1, 2}};
  Neighbours neighbours;
  Root root(neighbours);
  root.add_group(group);
  Branch branch(neighbours);
  branch.add_group(group);
  branch.serve_rank_data(0, [](RankId, const Respond& respond) { respond({true, "data"}); });

  for (roster::fuzz::Input input(data, size); !input.empty();) {
    const char taker = input.number<char>();
    const std::string_view piece = input.piece();
    switch (taker) {
      case 'r':
      case 's': root.from_child(taker - 'q', piece); break;
      case 'b':
      case 'c': branch.from_child(taker - 'a', piece); break;
      case 'p': branch.from_parent(piece); break;
      // What the proxy's own rank does meanwhile.
      case 'u': branch.put(0, piece, "value"); break;
      case 'g': branch.get(0, "job", piece, [](auto) {}); break;
      case 'f':
        branch.fence({plain_fence(0), 1},
                     [&](LogRange added) { branch.read_log(added, [](const Pairs&) {}); });
        break;
      default: break;
    }
  }
  return 0;
} catch (const std::exception&) {
  return 0;  // which ends the job with a message
}
