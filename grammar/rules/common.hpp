// What every grammar shares. This folder is private to grammar/ and its tests.
//
// A grammar never just fails: where nothing else can follow, Expect<Rule> throws with the words in
// Rule::expected. An action is a member function of a builder, which has the Source as `source`.
#pragma once

#include <string_view>
#include <tao/pegtl/ascii.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/parse.hpp>
#include <tao/pegtl/rules.hpp>

#include "grammar/source.hpp"

namespace roster::grammar::rules {

using namespace tao::pegtl;

// Unlike must<>, it goes back to where the rule began, which is where the caret belongs.
template <typename Rule>
struct Expect : sor<Rule, tao::pegtl::raise<Rule>> {};

// The second is the no-break space, which comes with text copied from a web page.
struct Blank : sor<blank, string<'\xc2', '\xa0'>> {};
struct Blanks : star<Blank> {};
struct LineBreak : one<'\r', '\n'> {};
struct RestOfLine : star<not_one<'\r', '\n'>> {};
struct Comment : seq<one<'#'>, RestOfLine> {};
struct Digits : plus<digit> {};
// Taken whole where a number belongs, so that a message can quote "2x" or "-1".
struct NumberLike : star<sor<alnum, one<'-', '.', '_'>>> {};

template <typename Rule>
struct Reporting : normal<Rule> {
  template <typename Input, typename Builder>
  [[noreturn]] static void raise(const Input& input, Builder& builder) {
    builder.source.expected(std::string_view(input.current(), input.current()), Rule::expected);
  }
};

// The action that hands the matched text to a member function.
template <auto member>
struct Call {
  template <typename Input, typename Builder>
  static void apply(const Input& input, Builder& builder) {
    (builder.*member)(input.string_view());
  }
};

// `text` is all or part of the builder's source.
template <typename Grammar, template <typename...> class Action, typename Builder>
void run(std::string_view text, Builder& builder) {
  memory_input<tracking_mode::lazy, eol::lf_crlf, const char*> input(text.data(), text.size(), "");
  parse<Grammar, Action, Reporting>(input, builder);
}

}  // namespace roster::grammar::rules
