// Open MPI's rank files: `rank 0=node1 slot=1:0-2`.
#pragma once

#include "grammar/rules/host_name.hpp"

namespace roster::grammar::rules::rank_file {

struct RankWord : TAO_PEGTL_ISTRING("rank") {
  static constexpr auto expected = "a line such as 'rank 0=node1 slot=0:1-2'";
};
struct Rank : NumberLike {};
struct Equals : seq<Blanks, one<'='>, Blanks> {
  static constexpr auto expected = "'='";
};

struct HostIndex : NumberLike {};
struct HostName : sor<BracketedAddress, BareAddress, PlainName> {};
struct Host : sor<seq<TAO_PEGTL_ISTRING("+n"), HostIndex>, seq<opt<UserPrefix>, HostName>> {
  static constexpr auto expected = "a host's name, or +nINDEX";
};

struct NumberSpan : seq<Digits, opt<one<'-'>, Digits>> {};
struct Every : one<'*'> {};
struct Choice : sor<Every, list<NumberSpan, seq<one<','>, not_at<Digits, one<':'>>>>> {
  static constexpr auto expected = "numbers or '*', as in 0-3 or 1:0,2 or 0:*";
};
struct Field : Expect<Choice> {};
struct Group : seq<Field, rep_opt<2, one<':'>, Field>> {};
struct Slot : list<Group, one<';', ','>> {};
struct SlotKey : seq<TAO_PEGTL_ISTRING("slot"), opt<one<'s', 'S'>>> {};

struct Entry : seq<Expect<RankWord>, Blanks, Rank, Expect<Equals>, Expect<Host>,
                   opt<plus<Blank>, SlotKey, Expect<Equals>, Slot>, Blanks> {};
struct LineEnd : seq<opt<Comment>, at<sor<LineBreak, eof>>> {
  static constexpr auto expected = "slot=CORES or the end of the line";
};
struct Line : seq<Blanks, opt<not_at<LineEnd>, Entry>, Expect<LineEnd>> {};
struct File : list<Line, LineBreak> {};

}  // namespace roster::grammar::rules::rank_file
