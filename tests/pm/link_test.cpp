#include "pm/control/link.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <vector>

#include "base/async/crew.hpp"

using namespace roster;
using namespace roster::control;

namespace {

std::string some_bytes(std::mt19937& chance, std::size_t size, bool is_repetitive) {
  std::string bytes(size, 'a');
  for (std::size_t at = 0; at < size; at += is_repetitive ? 100 : 1) {
    bytes[at] = static_cast<char>(chance());
  }
  return bytes;
}

Parcel parcel_of(std::string_view bytes) {
  const Pipe pipe = make_pipe();
  REQUIRE(write_all(pipe.writer.get(), bytes.substr(10)));
  return Parcel::pack(bytes.substr(0, 10), pipe.reader.get(), bytes.size());
}

}  // namespace

TEST_CASE("frames arrive whole and in order, however each was sent") {
  std::mt19937 chance(GENERATE(1, 2, 3));
  Loop loop;
  auto [near, far] = make_socket_pair();
  std::vector<std::string> sent;
  std::vector<std::string> received;
  const auto never_closed = [](const std::string& cause) { FAIL(cause); };
  Link sender(loop, std::move(near), {{}, never_closed});
  const auto hear = [&](const Frame& frame) {
    if (frame.kind == Kind::done) return loop.stop();
    received.emplace_back(frame.parcel ? frame.parcel->unpack() : "").append(frame.payload);
  };
  Link receiver(loop, std::move(far), {hear, never_closed});
  sender.compress_large_frames();
  sender.allow_parcels();
  receiver.allow_parcels();

  int parcels = 0;
  Callback send_one = [&] {
    const std::size_t size = 100 + chance() % (chance() % 4 == 0 ? 600000 : 30000);
    const std::string_view bytes = sent.emplace_back(some_bytes(chance, size, chance() % 2 == 0));
    const auto way = chance() % 3;
    if (way == 0) {
      sender.send_unhurried({Kind::input, 0, 0, bytes});
    } else if (way == 1 && sender.can_send_parcel()) {
      Parcel parcel = parcel_of(bytes.substr(0, 50));
      sender.send({Kind::stdout_bytes, 0, 0, bytes.substr(50), &parcel});
      ++parcels;
    } else {
      sender.send({Kind::input, 0, 0, bytes.substr(0, 7)}, bytes.substr(7));
    }
    if (sent.size() == 200) return sender.send_unhurried({Kind::done});
    chance() % 2 == 0 ? send_one() : loop.post(send_one);
  };
  send_one();
  loop.run();
  CHECK(parcels > 1);
  CHECK((received == sent));
}

TEST_CASE("only what halves is compressed, and damage is found out") {
  std::mt19937 chance(1);
  Compression compression;
  const std::string log = some_bytes(chance, 100000, true);
  const std::string shrunk(compression.shrink(log, "end").value());
  CHECK(shrunk.size() < log.size() / 2);
  CHECK((compression.restore(shrunk) == log + "end"));
  CHECK_THROWS(compression.restore(shrunk.substr(0, shrunk.size() - 1)));
  CHECK_THROWS(compression.restore("\xff\xff\xff\xff" + shrunk.substr(4)));
  CHECK_FALSE(compression.shrink(some_bytes(chance, 100000, false), ""));
}

TEST_CASE("a crew does each task once, and is done when it returns") {
  Crew crew;
  crew.hire(GENERATE(0, 1, 7));
  for (const std::size_t tasks : {0, 1, 5, 1000}) {
    std::vector<int> done(tasks);
    crew.share(tasks, [&](std::size_t task) { ++done[task]; });
    CHECK(done == std::vector<int>(tasks, 1));
  }
}
