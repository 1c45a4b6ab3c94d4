// The packets that the message layer reads from a transport, between the receives and sends of a
// program. A proven peer is trusted with addresses, so the one here names only transfers that it
// was told of and that are still open; kinds, sizes, envelopes and order are the input's.
#include <deque>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "mpi/p2p/protocol.hpp"
#include "mpi/runtime/job.hpp"
#include "tests/fuzz/input.hpp"

namespace {

using namespace roster;
using namespace roster::mpi;
using transport::Header;

constexpr int other = 1;
constexpr int contexts = 2;

// Rank 1, and the wire to it.
class FakePeer final : public transport::Transport {
 public:
  std::string_view name() const override { return "fake"; }
  std::size_t packet_size(std::size_t /*message_size*/) const override { return room_.size(); }
  std::byte* reserve(int /*peer*/, std::size_t /*size*/) override { return room_.data(); }
  void commit(int /*peer*/, const Header& header, bool /*more*/) override {
    Words words;
    std::memcpy(&words, room_.data(), sizeof words);
    switch (static_cast<Packet>(header.kind)) {
      case Packet::offer: offers_.insert(words[0]); break;
      case Packet::clear: unfilled_[words[0]] = words[1]; break;
      case Packet::cancel: cancels_.insert(words[0]); break;
      default: break;
    }
  }
  bool poll() override { return false; }
  void* expose(int /*peer*/, const void* /*data*/, std::size_t /*size*/,
               transport::Key& /*key*/) override {
    return nullptr;
  }
  transport::ReadResult read(int /*peer*/, const transport::Key& /*key*/, void* to,
                             std::size_t size, void* /*token*/) override {
    std::memset(to, 1, size);
    return transport::ReadResult::finished;
  }
  int begin_sleep() override { return -1; }
  void close() override {}

  // Drops a packet that would need an address which we do not have.
  void say(Header header, std::vector<std::byte> payload) {
    header.size = payload.size();
    payload.reserve(1);  // no transport gives a null pointer
    std::uint64_t& address = header.label[0];
    const auto kind = static_cast<Packet>(header.kind);
    if (kind == Packet::eager) {
      if (unfilled_.contains(0)) fill(0);
      if (header.size < header.extra) unfilled_[0] = header.extra - header.size;
    } else if (kind == Packet::data) {
      address = address == 0 || unfilled_.empty() ? 0 : unfilled_.rbegin()->first;
      const auto open = unfilled_.find(address);
      if (open != unfilled_.end() &&
          (open->second -= std::min<std::size_t>(open->second, header.size)) == 0) {
        unfilled_.erase(open);
      }
    } else if (kind == Packet::offer && payload.size() == sizeof(Offer)) {
      for (const auto flag : {offsetof(Offer, has_key), offsetof(Offer, lacked_credit)}) {
        payload[flag] &= std::byte{1};
      }
      std::fill_n(&payload[offsetof(Offer, bytes) + 2], 6, std::byte{});  // 64 KiB is enough
    } else if (kind == Packet::clear || kind == Packet::fetched) {
      if (offers_.empty()) return;
      address = *offers_.begin();
    } else if (kind == Packet::cancel_answer) {
      if (cancels_.empty()) return;
      address = cancels_.extract(cancels_.begin()).value();
      header.extra = header.extra != 0 && offers_.erase(address) > 0;
    }
    packet_receiver().receive(other, header, payload.data());
    if (kind == Packet::clear || kind == Packet::fetched) offers_.erase(address);
    while (progress()) continue;
  }

  // Completes all that is open, as a sound peer would.
  void settle() {
    while (!unfilled_.empty()) fill(unfilled_.rbegin()->first);
    while (!offers_.empty()) say(make_header(Packet::fetched, {}), {});
    while (!cancels_.empty()) say(make_header(Packet::cancel_answer, {}), {});
  }

 private:
  void fill(std::uint64_t address) {
    const std::vector<std::byte> rest(unfilled_.extract(address).mapped());
    packet_receiver().receive(other, make_header(Packet::data, {address}, rest.size()),
                              rest.data());
  }

  std::array<std::byte, 128> room_{};
  std::map<std::uint64_t, std::size_t> unfilled_;  // by receive; 0 for the eager message
  std::set<std::uint64_t> offers_;
  std::set<std::uint64_t> cancels_;
};

FakePeer& start_rank() {
  static FakePeer peer;
  job.size = 2;
  job.settings.set("ROSTER_EAGER_LIMIT", "256", "the fuzzer");
  start_peers();
  Counter& count = counter("fake", "all");
  static Route route{&peer, count, count, count, count};
  peers[other].route = &route;
  return peer;
}

// Few enough to match often, and the wildcards among them.
Envelope take_envelope(fuzz::Input& input) {
  const int choice = input.number();
  constexpr int sources[] = {other, other, 2, MPI_ANY_SOURCE};
  constexpr int tags[] = {0, 1, 2, MPI_ANY_TAG};
  return {static_cast<std::uint64_t>(choice / 16 % contexts), sources[choice % 4],
          tags[choice / 4 % 4]};
}

class Program {
 public:
  void start(bool is_send, const Envelope& envelope, std::size_t bytes) {
    Operation& operation = operations_.emplace_back();
    operation.memory = std::make_unique<std::byte[]>(bytes);
    const Buffer buffer = Buffer::of_bytes(operation.memory.get(), bytes);
    is_send ? start_send(operation.transfer, other, envelope, buffer)
            : start_receive(operation.transfer, other, envelope, buffer);
    while (progress()) continue;
  }

  void cancel_one(std::size_t choice) {
    if (!operations_.empty()) cancel(operations_[choice % operations_.size()].transfer);
  }

  // Leaves the library's queues empty for the next input.
  void finish(FakePeer& peer) {
    for (Operation& operation : operations_) {
      if (!operation.transfer.is_send) cancel(operation.transfer);
    }
    for (std::uint64_t context = 0; context < contexts; ++context) {
      const Envelope any{context, MPI_ANY_SOURCE, MPI_ANY_TAG};
      while (probe(any).arrival != nullptr) start(false, any, 1);
    }
    peer.settle();
    for (const Operation& operation : operations_) {
      fuzz::require(operation.transfer.done, "every transfer ends");
    }
  }

 private:
  struct Operation {
    Transfer transfer{};
    std::unique_ptr<std::byte[]> memory;
  };
  std::deque<Operation> operations_;
};

// Each step is a byte, an envelope and an amount. A byte that is no letter here is a packet's kind.
void play(fuzz::Input input, Program& program, FakePeer& peer) try {
  while (!input.empty()) {
    const std::uint8_t step = input.number();
    const Envelope envelope = take_envelope(input);
    const auto amount = input.number<std::uint16_t>();
    if (step == 'r' || step == 's') {
      program.start(step == 's', envelope, amount);
    } else if (step == 'c') {
      program.cancel_one(amount);
    } else {
      const std::string_view piece = input.piece();
      const auto payload = std::as_bytes(std::span(piece));
      peer.say({label_of(envelope), amount, 0, step}, {payload.begin(), payload.end()});
    }
  }
} catch (const Error&) {
  return;  // which ends the job with a message
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static FakePeer& peer = start_rank();
  static const std::size_t first_credit = peers[other].credit;
  peers[other].credit = first_credit;
  peers[other].received = 0;

  Program program;
  play(fuzz::Input(data, size), program, peer);
  program.finish(peer);
  return 0;
}
