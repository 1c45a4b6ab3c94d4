#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "pm/control/frame.hpp"
#include "pm/control/spool.hpp"
#include "pm/mpirun/end/outcome.hpp"
#include "pm/mpirun/proxies/tree.hpp"
#include "pm/proxy/core_dump.hpp"
#include "pm/proxy/machine.hpp"
#include "tests/catch.hpp"

using namespace roster;
using namespace roster::control;

namespace {

mpirun::Outcome running_job() {
  mpirun::Outcome outcome;
  outcome.add_group(0, {.hosts = {{"a"}, {"b"}}, .host_of_rank = {0, 0, 1, 1}});
  for (int process = 0; process < 4; ++process) outcome.started(process, process / 2);
  return outcome;
}

}  // namespace

TEST_CASE("a frame is taken only when it is whole") {
  const std::string stream = bytes_of({Kind::input, 3, -5, "a\nb"}) + bytes_of({Kind::done});
  for (std::size_t size = 0; size < header_size + 4; ++size) {
    std::string_view part(stream.data(), size);
    CHECK_FALSE(take_frame(part));
    CHECK(part.size() == size);
  }
  std::string_view rest = stream;
  const Frame first = take_frame(rest).value();
  CHECK(std::tie(first.kind, first.proxy, first.subject, first.payload) ==
        std::tuple(Kind::input, 3, -5, "a\nb"));
  CHECK(take_frame(rest).value().kind == Kind::done);
  CHECK(rest.empty());
}

TEST_CASE("text between frames is skipped, and text inside one is found out") {
  const std::string stray_output = "You have new mail.";
  std::string stream = stray_output + bytes_of({Kind::input, 0, 0, "abc"});
  std::string_view rest = stream;
  CHECK(take_frame(rest).value().payload == "abc");
  rest = stream.insert(stream.size() - 2, stray_output);
  CHECK_THROWS_WITH(take_frame(rest), Catch::Contains("control stream"));
}

TEST_CASE("messages carry any bytes, and damaged ones are refused") {
  const std::string bytes("\0\xff\n", 3);
  const std::string encoded = encode(Gone{bytes, "noise"});
  CHECK(decode<Gone>(encoded).cause == bytes);
  CHECK_THROWS(decode<Gone>(encoded.substr(0, encoded.size() - 1)));
  CHECK_THROWS(decode<Setup>(encoded));
  CHECK_THROWS_WITH(decode<Gone>(std::string(1000000, '\x81')), Catch::Contains("nested"));
  CHECK_THROWS_WITH(decode<Gone>(std::string(1000000, '\x7f')), Catch::Contains("nested"));
}

TEST_CASE("the spool gives back what it kept, in memory or on disk") {
  Spool spool;
  std::vector<Spool::Kept> pieces;
  for (char letter = 'a'; letter <= 'z'; ++letter) {
    pieces.push_back(spool.keep(std::string((1 << 20) + 1, letter)));
    if (letter % 3 == 0) pieces.back().reset();
  }
  std::string scratch;
  for (char letter = 'a'; const auto& piece : pieces) {
    if (piece) CHECK((piece->bytes(scratch) == std::string((1 << 20) + 1, letter)));
    ++letter;
  }
}

TEST_CASE("the launch tree keeps to its fan-out and is no deeper than it must be") {
  std::mt19937 chance(1);
  for (int round = 0; round < 100; ++round) {
    const std::size_t fanout = 1 + chance() % 40;
    std::vector<Member> members(1 + chance() % 1500);
    for (int id = 0; Member & member : members) member.id = id++;
    mpirun::arrange_tree(members, fanout);

    std::map<int, std::size_t> children;
    std::map<int, std::size_t> depth;
    std::size_t widest = 0;
    std::size_t deepest = 0;
    for (const Member& member : members) {
      widest = std::max(widest, ++children[member.parent]);
      deepest = std::max(deepest, depth[member.id] = depth[member.parent] + 1);
    }
    std::size_t levels = 0;
    for (std::size_t room = 0; room < members.size(); ++levels) room = (room + 1) * fanout;
    CHECK(widest == std::min(fanout, members.size()));
    CHECK(deepest == levels);
  }
}

TEST_CASE("the first failure sets the status, and its consequences are not blamed") {
  auto outcome = running_job();
  CHECK(outcome.exited(2, {.wait_status = SIGSEGV}));
  CHECK_FALSE(outcome.exited(0, {.wait_status = SIGTERM, .asked_to_end = true}));
  CHECK_FALSE(outcome.blame(1, 1, "aborted with code 1"));
  CHECK_FALSE(outcome.exited(3, {.wait_status = SIGSEGV, .asked_to_end = true}));
  CHECK(outcome.status() == 139);
  CHECK(outcome.take_messages() ==
        std::vector<std::string>{"ranks 2-3 on b were killed by signal 11 (SIGSEGV)"});
}

TEST_CASE("a broken fence is blamed on the missing rank, whichever news comes first") {
  auto outcome = running_job();
  const Exited exited{.wait_status = W_EXITCODE(3, 0)};
  if (GENERATE(true, false)) {
    CHECK_FALSE(outcome.exited(1, exited));
    CHECK(outcome.broke_fence(1));
  } else {
    CHECK_FALSE(outcome.broke_fence(1));
    CHECK(outcome.exited(1, exited));
  }
  CHECK(outcome.status() == 3);
  const auto messages = outcome.take_messages();
  REQUIRE(messages.size() == 1);
  CHECK_THAT(messages[0], Catch::StartsWith("rank 1 on a exited with status 3 while"));
}

TEST_CASE("a crash outranks the SIGPIPE that it caused, whichever is reported first") {
  auto outcome = running_job();
  const bool crash_is_first = GENERATE(true, false);
  if (crash_is_first) outcome.exited(0, {.wait_status = SIGSEGV});
  outcome.exited(3, {.wait_status = SIGPIPE});
  outcome.exited(1, {.wait_status = SIGTERM, .asked_to_end = true});
  if (!crash_is_first) outcome.exited(0, {.wait_status = SIGSEGV});
  CHECK(outcome.status() == 139);
  CHECK(outcome.take_messages() ==
        std::vector<std::string>{"rank 0 on a was killed by signal 11 (SIGSEGV)"});
}

TEST_CASE("a lost host excuses only the failures that it never answered after") {
  auto outcome = running_job();
  outcome.exited(0, {.wait_status = W_EXITCODE(3, 0)});
  outcome.exited(1, {.wait_status = SIGABRT});
  const std::size_t answered = GENERATE(0, 1, 2);
  outcome.excuse_failures(answered);
  outcome.job_ends(255, "lost b");
  CHECK(outcome.status() == (answered == 0 ? 255 : 3));
  CHECK(outcome.take_messages().size() == answered);
}

TEST_CASE("a core dump is found by the kernel's pattern") {
  std::string folder = temporary_folder() + "/cores [*] XXXXXX";
  REQUIRE(::mkdtemp(folder.data()) != nullptr);
  for (const char* name : {"core", "core.41", "core.42", "app-42-100%", "old"}) {
    std::ofstream(folder + "/" + name) << "core";
  }
  std::filesystem::last_write_time(
      folder + "/old", std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  const auto locate = [&](const std::string& pattern, bool uses_pid = false) {
    return proxy::locate_core_dump(pattern, uses_pid, 42, folder);
  };
  CHECK(locate("core") == folder + "/core");
  CHECK(locate("core", true) == folder + "/core.42");
  CHECK(locate("%e-%p-%t%%", true) == folder + "/app-42-100%");
  CHECK(proxy::locate_core_dump(folder + "/core.%p", false, 41, "/") == folder + "/core.41");
  CHECK(locate("old") == "a file named old in the rank's last working directory");
  CHECK(locate("|/lib/systemd/systemd-coredump %P %u") ==
        "systemd-coredump (coredumpctl debug 42)");
  CHECK(locate("|/usr/share/apport/apport") == "the handler /usr/share/apport/apport");
  std::filesystem::remove_all(folder);
}

TEST_CASE("only our own connection's retransmissions show a cut cable") {
  const std::string table =
      "sl local rem st queues timer retrnsmt uid timeout\n"
      "0: 0200000A:0016 0100000A:A000 01 00000000:00000000 00:00000000 00000000 0 1\n"
      "1: 0200000A:0016 0100000A:A001 01 00000040:00000000 01:00000010 00000003 0 0\n"
      "2: 0200000A:0016 0100000A:A002 01 00000040:00000000 04:00000010 00000000 0 3\n";
  CHECK_FALSE(proxy::is_unacknowledged("client 40960 server 22", table));
  CHECK(proxy::is_unacknowledged("client 40961 server 22", table));
  CHECK(proxy::is_unacknowledged("client 40962 server 22", table));
  CHECK_FALSE(proxy::is_unacknowledged("", table));
}
