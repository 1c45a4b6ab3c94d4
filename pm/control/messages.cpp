#include "pm/control/messages.hpp"

#include <endian.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

#define FIELDS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE

namespace roster {
FIELDS(Binding, cpus, memory, memory_nodes)
}

namespace roster::hang {
FIELDS(RankWait, state, direction, peer, tag, call)
}

namespace roster::bootstrap {
FIELDS(Target, name, user, port, method)
FIELDS(Options, installed_proxy, program, arguments)
}  // namespace roster::bootstrap

namespace roster::control {

FIELDS(Member, id, parent, target)
FIELDS(JobOptions, name, bootstrap, detail, heartbeat, output_window, use_pmi_port, keep_log)
FIELDS(Setup, options, self, below, known_hosts)
FIELDS(Hello, identity, topology, log_file)
FIELDS(AssignedRank, rank, app, reads_input, binding, variables, defaults)
FIELDS(Assign, ranks)
FIELDS(App, command, directory, path, size, inherited, given)
FIELDS(Prepare, group, first_process, universe_size, apps, inherited, machine_runs, machine_names,
       inheritance)
FIELDS(Prepared, status, cause, app)
FIELDS(InputTaken, received, consumed)
FIELDS(Exited, wait_status, started, asked_to_end, left_unfinalized)
FIELDS(Failed, status, cause)
FIELDS(ProcessWait, process, wait)
FIELDS(Waits, ranks)
FIELDS(Gone, cause, noise, logged_in)

namespace {

struct [[gnu::packed]] Run {
  std::uint32_t machine;
  std::uint16_t ranks;
};

// The library's own reader would recurse as deep as its input says.
class BoundedReader : public nlohmann::detail::json_sax_dom_parser<nlohmann::json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  bool start_object(std::size_t size) { return enter() && json_sax_dom_parser::start_object(size); }
  bool start_array(std::size_t size) { return enter() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return leave() && json_sax_dom_parser::end_object(); }
  bool end_array() { return leave() && json_sax_dom_parser::end_array(); }

 private:
  static constexpr int deepest = 8;
  bool enter() { return ++depth_ <= deepest; }
  bool leave() { return --depth_ >= 0; }

  int depth_ = 0;
};

nlohmann::json read_cbor(std::string_view bytes) {
  nlohmann::json value;
  BoundedReader reader(value);
  if (!nlohmann::json::sax_parse(bytes, &reader, nlohmann::json::input_format_t::cbor)) {
    fail("a control message is nested too deeply");
  }
  return value;
}

}  // namespace

template <typename Message>
std::string encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_cbor(message, bytes);
  return bytes;
}

template <typename Message>
Message decode(std::string_view bytes) {
  try {
    return read_cbor(bytes).get<Message>();
  } catch (const nlohmann::json::exception& error) {
    fail("a control message is damaged: {}", error.what());
  }
}

#define MESSAGE(Type)                       \
  template std::string encode(const Type&); \
  template Type decode<Type>(std::string_view)

MESSAGE(Setup);
MESSAGE(Hello);
MESSAGE(Assign);
MESSAGE(Prepare);
MESSAGE(Prepared);
MESSAGE(InputTaken);
MESSAGE(Exited);
MESSAGE(Failed);
MESSAGE(Waits);
MESSAGE(Gone);

std::string pack_runs(std::span<const int> machine_of_rank) {
  std::string bytes;
  while (!machine_of_rank.empty()) {
    const int machine = machine_of_rank.front();
    std::uint16_t ranks = 1;
    while (ranks < UINT16_MAX && ranks < machine_of_rank.size() &&
           machine_of_rank[ranks] == machine)
      ++ranks;
    const Run run{htole32(machine), htole16(ranks)};
    bytes.append(reinterpret_cast<const char*>(&run), sizeof run);
    machine_of_rank = machine_of_rank.subspan(ranks);
  }
  return bytes;
}

pmi::Group pmi_group(const Prepare& prepare, const std::string& job_name) {
  pmi::Group group{.id = prepare.group,
                   .name = fmt::format("{}_{}", job_name, prepare.group),
                   .universe_size = prepare.universe_size,
                   .machine_names = prepare.machine_names,
                   .inheritance = prepare.inheritance};
  for (const App& app : prepare.apps) group.app_sizes.push_back(app.size);
  Run run;
  for (std::string_view rest = prepare.machine_runs; rest.size() >= sizeof run;
       rest.remove_prefix(sizeof run)) {
    std::memcpy(&run, rest.data(), sizeof run);
    group.machine_of_rank.insert(group.machine_of_rank.end(), le16toh(run.ranks),
                                 static_cast<int>(le32toh(run.machine)));
  }
  return group;
}

}  // namespace roster::control
