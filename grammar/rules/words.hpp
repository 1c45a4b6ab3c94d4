// Config and command files: lines of words, quoted as in a shell, with nothing expanded.
#pragma once

#include "grammar/rules/common.hpp"

namespace roster::grammar::rules::words {

struct Continuation : seq<one<'\\'>, Blanks, sor<string<'\r', '\n'>, LineBreak, eof>> {};
struct Gap : star<sor<Blank, Continuation>> {};

struct Escaped : not_one<'\r', '\n'> {};
struct Bare : plus<not_at<Blank>, not_one<'\r', '\n', '\'', '"', '\\'>> {};
struct InSingle : star<not_one<'\'', '\r', '\n'>> {};
struct CloseSingle : one<'\''> {
  static constexpr auto expected = "the closing '";
};
struct EscapedInDouble : one<'"', '\\', '$', '`'> {};
struct InDouble : not_one<'"', '\r', '\n'> {};
struct CloseDouble : one<'"'> {
  static constexpr auto expected = "the closing \"";
};
struct Piece
    : sor<Bare, seq<one<'\''>, InSingle, Expect<CloseSingle>>,
          seq<one<'"'>, star<sor<seq<one<'\\'>, EscapedInDouble>, InDouble>>, Expect<CloseDouble>>,
          seq<not_at<Continuation>, one<'\\'>, Escaped>> {};
struct Word : seq<not_at<one<'#'>>, plus<Piece>> {};
struct Line : seq<Gap, star<Word, Gap>, opt<Comment>> {};
struct File : list<Line, LineBreak> {};

}  // namespace roster::grammar::rules::words
