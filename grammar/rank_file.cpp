#include "grammar/rank_file.hpp"

#include <utility>

#include "grammar/limits.hpp"
#include "grammar/rules/rank_file.hpp"

namespace roster::grammar {
namespace rules::rank_file {
namespace {

struct Builder {
  const Source& source;
  const std::function<void(const RankLine&)>& handle;
  RankLine line;
  SlotGroup group;
  std::vector<Span> spans;

  void take_rank(std::string_view text) {
    line.rank = source.number(text, "a rank", 0, limit::ranks - 1);
    line.rank_text = text;
  }
  void take_user(std::string_view text) { line.user = text; }
  void take_name(std::string_view text) { line.host = text; }
  void take_index(std::string_view text) {
    line.host = text;
    line.host_index = source.number(text, "a host index", 0, limit::hosts);
  }
  void take_span(std::string_view text) {
    spans.push_back(read_span(source, text, "a number", limit::cpu_id));
  }
  void finish_field(std::string_view) { group.push_back(std::exchange(spans, {})); }
  void finish_group(std::string_view) { line.slot.push_back(std::exchange(group, {})); }
  void finish_slot(std::string_view text) { line.slot_text = text; }
  void finish_line(std::string_view) { handle(std::exchange(line, {})); }
};

template <typename Rule>
struct Action : nothing<Rule> {};
// clang-format off
template <> struct Action<Rank> : Call<&Builder::take_rank> {};
template <> struct Action<UserName> : Call<&Builder::take_user> {};
template <> struct Action<HostName> : Call<&Builder::take_name> {};
template <> struct Action<HostIndex> : Call<&Builder::take_index> {};
template <> struct Action<NumberSpan> : Call<&Builder::take_span> {};
template <> struct Action<Field> : Call<&Builder::finish_field> {};
template <> struct Action<Group> : Call<&Builder::finish_group> {};
template <> struct Action<Slot> : Call<&Builder::finish_slot> {};
template <> struct Action<Entry> : Call<&Builder::finish_line> {};
// clang-format on

}  // namespace
}  // namespace rules::rank_file

void parse_rank_file(const Source& source, const std::function<void(const RankLine&)>& handle) {
  rules::rank_file::Builder builder{source, handle};
  rules::run<rules::rank_file::File, rules::rank_file::Action>(source.text(), builder);
}

}  // namespace roster::grammar
