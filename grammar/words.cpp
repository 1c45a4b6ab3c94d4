#include "grammar/words.hpp"

#include <utility>

#include "grammar/rules/words.hpp"

namespace roster::grammar {
namespace rules::words {
namespace {

struct Builder {
  const Source& source;
  std::vector<WordLine> lines;
  std::vector<std::string> words;
  std::string word;

  void append(std::string_view text) { word += text; }
  void finish_word(std::string_view) { words.push_back(std::exchange(word, {})); }
  void finish_line(std::string_view text) {
    if (!words.empty()) lines.push_back({text, std::exchange(words, {})});
  }
};

template <typename Rule>
struct Action : nothing<Rule> {};
// clang-format off
template <> struct Action<Bare> : Call<&Builder::append> {};
template <> struct Action<Escaped> : Call<&Builder::append> {};
template <> struct Action<InSingle> : Call<&Builder::append> {};
template <> struct Action<InDouble> : Call<&Builder::append> {};
template <> struct Action<EscapedInDouble> : Call<&Builder::append> {};
template <> struct Action<Word> : Call<&Builder::finish_word> {};
template <> struct Action<Line> : Call<&Builder::finish_line> {};
// clang-format on

}  // namespace
}  // namespace rules::words

std::vector<WordLine> parse_word_lines(const Source& source) {
  rules::words::Builder builder{source};
  rules::run<rules::words::File, rules::words::Action>(source.text(), builder);
  return std::move(builder.lines);
}

}  // namespace roster::grammar
