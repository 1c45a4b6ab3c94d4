// One suite for every transport, with a thread for each peer; then what is particular to each.
#include <unistd.h>

#include <catch2/catch.hpp>
#include <future>
#include <random>

#include "base/text.hpp"
#include "tests/transport/verbs_ends.hpp"
#include "transport/shm/shm_transport.hpp"
#include "transport/tcp/tcp_transport.hpp"

namespace roster::transport {
namespace {

using Bytes = std::vector<std::byte>;

// Not a yield, which on a loaded machine gives away a whole time slice.
void rest() { ::usleep(20); }

// Packet `number` of a seeded stream, mostly small.
Bytes payload_of(std::uint64_t number, std::size_t largest) {
  std::minstd_rand random(number + 1);
  random.discard(2);
  const std::size_t size = random() % (random() % 4 == 0 ? largest + 1 : 70);
  Bytes bytes(size, std::byte(number));
  for (std::size_t i = 0; i < size; i += 61) bytes[i] = std::byte(random());
  return bytes;
}

struct Inbox final : Receiver {
  bool receive(int /*peer*/, const Header& header, const std::byte* payload) override {
    packets.emplace_back(header.label[0], Bytes(payload, payload + header.size));
    return packets.size() % 3 != 0;
  }
  void read_finished(void* token) override { finished.push_back(token); }

  std::vector<std::pair<std::uint64_t, Bytes>> packets;
  std::vector<void*> finished;
};

// Catch2's assertions are for one thread, so each side returns its verdict.
template <typename Side>
bool on_both_sides(Side side) {
  auto other = std::async(std::launch::async, side, 1);
  const bool own = side(0);
  return other.get() && own;
}

struct Pair {
  std::array<Inbox, 2> inboxes;
  std::array<std::unique_ptr<Transport>, 2> ends;

  void poll(int side) {
    if (!ends[side]->poll()) rest();
  }
};

void join_by_shm(Pair& pair) {
  std::array<shm::Mailslot, 2> mailslots;
  const std::string leader = mailslots[0].address().text();
  const Secret secret = make_secret();
  on_both_sides([&](int side) {
    pair.ends[side] = std::make_unique<shm::ShmTransport>(
        pair.inboxes[side], std::vector{0, 1}, side, std::move(mailslots[side]), leader, secret,
        shm::ShmOptions{{20'000, 4096}, false});
    return true;
  });
}

void join_by_tcp(Pair& pair, const std::array<Secret, 2>& secrets) {
  const auto addresses = std::make_shared<std::array<std::string, 2>>();
  for (const int side : {0, 1}) {
    auto end = std::make_unique<tcp::TcpTransport>(pair.inboxes[side], "", true);
    (*addresses)[side] = end->address();
    end->start({side, 2, secrets[side]}, [=](int peer) { return (*addresses)[peer]; }, {0, 1});
    pair.ends[side] = std::move(end);
  }
}

// Those that ROSTER_TRANSPORT names. tests/e2e/verbs names verbs, where there is an adapter.
auto every_transport() {
  const char* const named = std::getenv("ROSTER_TRANSPORT");
  const auto names = split(named != nullptr ? named : "shm tcp");
  return Catch::Generators::from_range(names);
}

void join_by(std::string_view name, Pair& pair) {
  if (name == "verbs") {
    const verbs::EndMaker maker(2);
    for (const int side : {0, 1}) pair.ends[side] = maker.make(pair.inboxes[side], side);
    return;
  }
  const Secret secret = make_secret();
  name == "shm" ? join_by_shm(pair) : join_by_tcp(pair, {secret, secret});
}

void send_empty(Pair& pair, int side) {
  while (!pair.ends[side]->send(1 - side, {}, nullptr, false)) pair.poll(side);
}

}  // namespace

TEST_CASE("packets arrive whole and in order while both sides send", "[conformance]") {
  constexpr std::size_t count = 800;
  Pair pair;
  join_by(GENERATE(every_transport()), pair);
  CHECK(on_both_sides([&](int side) {
    Transport& end = *pair.ends[side];
    const std::size_t largest = end.packet_size(SIZE_MAX / 2);
    for (std::uint64_t number = 0; number < count; ++number) {
      const Bytes payload = payload_of(number, largest);
      const Header header{{number}, 0, static_cast<std::uint32_t>(payload.size())};
      std::byte* room = nullptr;
      while ((room = end.reserve(1 - side, payload.size())) == nullptr) pair.poll(side);
      std::ranges::copy(payload, room);
      end.commit(1 - side, header, number % 2 == 0);
    }
    const auto& packets = pair.inboxes[side].packets;
    while (packets.size() < count || !end.is_drained(1 - side)) pair.poll(side);
    end.close();
    return std::ranges::all_of(packets, [&, number = std::uint64_t{0}](const auto& packet) mutable {
      return packet.first == number && packet.second == payload_of(number++, largest);
    });
  }));
}

TEST_CASE("an exposed buffer can be read", "[conformance]") {
  Pair pair;
  join_by(GENERATE(every_transport()), pair);
  Bytes exposed(GENERATE(1, 5'000'001));
  for (std::size_t i = 0; i < exposed.size(); i += 97) exposed[i] = std::byte(i % 251 + 1);
  Key key;
  void* const window = pair.ends[0]->expose(1, exposed.data(), exposed.size(), key);
  REQUIRE(window != nullptr);
  Bytes copy(exposed.size());
  CHECK(on_both_sides([&](int side) {
    Inbox& inbox = pair.inboxes[side];
    if (side == 0) send_empty(pair, side);
    while (inbox.packets.empty()) pair.poll(side);
    if (side == 0) return true;
    const ReadResult result = pair.ends[1]->read(0, key, copy.data(), copy.size(), &copy);
    while (result == ReadResult::started && inbox.finished.empty()) pair.poll(side);
    send_empty(pair, side);
    return result != ReadResult::refused;
  }));
  pair.ends[0]->withdraw(window);
  CHECK((copy == exposed));
}

TEST_CASE("packets that wait for more arrive though their sender makes no other call") {
  Pair pair;
  join_by("tcp", pair);
  send_empty(pair, 0);
  for (std::uint64_t number = 1; number <= 6; ++number) {
    REQUIRE(pair.ends[0]->send(1, {{number}}, nullptr, true));
    CHECK(!pair.ends[0]->is_drained(1));
    while (number % 3 == 0 && pair.inboxes[1].packets.size() <= number) pair.poll(1);
  }
  send_empty(pair, 0);
  CHECK(pair.ends[0]->is_drained(1));
  while (pair.inboxes[1].packets.size() < 8) pair.poll(1);
  std::vector<std::uint64_t> numbers;
  for (const auto& packet : pair.inboxes[1].packets) numbers.push_back(packet.first);
  CHECK(numbers == std::vector<std::uint64_t>{0, 1, 2, 3, 4, 5, 6, 0});
}

TEST_CASE("a burst that fills its connection stays whole and in order") {
  Pair pair;
  join_by("tcp", pair);
  send_empty(pair, 0);
  std::uint64_t count = 1;
  for (;; ++count) {
    const Bytes payload = payload_of(count, 16'000);
    const Header header{{count}, 0, static_cast<std::uint32_t>(payload.size())};
    if (!pair.ends[0]->send(1, header, payload.data(), true)) break;
  }
  const auto& packets = pair.inboxes[1].packets;
  while (packets.size() < count) {
    pair.ends[0]->poll();
    pair.poll(1);
  }
  CHECK(std::all_of(packets.begin() + 1, packets.end(), [&](const auto& packet) {
    const std::uint64_t number = &packet - packets.data();
    return packet.first == number && packet.second == payload_of(number, 16'000);
  }));
}

TEST_CASE("TCP admits no peer that lacks the secret") {
  Pair pair;
  join_by_tcp(pair, {make_secret(), make_secret()});
  CHECK_THROWS_AS(send_empty(pair, GENERATE(0, 1)), PeerLost);
}

TEST_CASE("a TCP peer that goes without a goodbye is lost") {
  Pair pair;
  join_by("tcp", pair);
  send_empty(pair, 0);
  pair.ends[0].reset();
  const auto poll_for_ever = [&] {
    while (pair.inboxes[1].packets.size() < 2) pair.poll(1);
  };
  CHECK_THROWS_AS(poll_for_ever(), PeerLost);
}

TEST_CASE("addresses on a shared subnet are tried first, and this host's own last") {
  const auto endpoint = [](const char* host) { return tcp::Endpoint::parse(host, 0); };
  const std::vector<tcp::Interface> own{{endpoint("10.1.0.5"), endpoint("255.255.0.0")},
                                        {endpoint("172.17.0.1"), endpoint("255.255.0.0")}};
  std::string order;
  for (const auto& next : tcp::rank_endpoints("9,172.17.0.1,fd00::2,10.1.7.7", own, false)) {
    order += next.host() + " ";
  }
  CHECK(order == "10.1.7.7 fd00::2 172.17.0.1 ");
  CHECK_THROWS(tcp::rank_endpoints("9,somewhere", own, false));
}

// Both ends use one mapping here, so that a thread sanitizer sees that they share it.
TEST_CASE("a channel keeps order between its baton, its cells and its rings over many laps") {
  constexpr shm::RingSizes sizes{4, 1024, 256};
  constexpr std::uint64_t count = 4000;
  std::vector<shm::SharedRead> memory(shm::Channel::bytes_for(sizes) / sizeof(shm::SharedRead));
  CHECK(on_both_sides([&](int side) {
    shm::Channel channel(reinterpret_cast<std::byte*>(memory.data()), sizes, side);
    bool is_intact = true;
    for (std::uint64_t sent = 0, taken = 0; sent < count || taken < count;) {
      const Bytes payload = payload_of(sent, sizes.data / 2);
      std::byte* const room = sent < count ? channel.reserve(payload.size()) : nullptr;
      if (room != nullptr) {
        std::ranges::copy(payload, room);
        channel.commit({{sent++}, 0, static_cast<std::uint32_t>(payload.size())});
      }
      if (const shm::Slot* const slot = channel.peek()) {
        const std::span got(channel.payload(*slot), slot->header.size);
        is_intact &= slot->header.label[0] == taken;
        is_intact &= std::ranges::equal(got, payload_of(taken++, sizes.data / 2));
        channel.take(*slot);
      } else if (room == nullptr) {
        rest();
      }
    }
    return is_intact;
  }));
}

}  // namespace roster::transport
