// -bind-to, -map-by and -membind.
#pragma once

#include "grammar/rules/common.hpp"

namespace roster::grammar::rules::binding {

struct First : Digits {
  static constexpr auto expected = "a number";
};
struct Last : Digits {
  static constexpr auto expected = "the number that ends the range";
};
struct NumberSpan : seq<Expect<First>, opt<one<'-'>, Expect<Last>>> {};

struct Repeat : NumberLike {};
struct Entry : seq<Blanks, list<NumberSpan, one<'+'>>, opt<one<'x', 'X'>, Repeat>, Blanks> {};
struct EntriesEnd : eof {
  static constexpr auto expected = "',' for the next rank, '+' for another CPU or xN to repeat";
};
struct ByPosition : TAO_PEGTL_ISTRING("user:") {};
struct ByRank : TAO_PEGTL_ISTRING("rank:") {};
struct Numbered : seq<sor<ByPosition, ByRank>, list<Entry, one<','>>, Expect<EntriesEnd>> {};

struct BusId : seq<opt<at<rep<2, plus<xdigit>, one<':'>>>, plus<xdigit>, one<':'>>, plus<xdigit>,
                   one<':'>, plus<xdigit>, one<'.'>, xdigit> {
  static constexpr auto expected = "a PCI address, as in pci:0000:3b:00.0";
};
struct PciDevice : seq<TAO_PEGTL_ISTRING("pci:"), Expect<BusId>> {};
struct Type : seq<alpha, star<sor<alnum, one<'_', '-', '.'>>>> {
  static constexpr auto expected = "a type, such as core, socket or numa";
};
struct Count : NumberLike {};
struct Things : sor<PciDevice, seq<Expect<Type>, opt<one<':'>, not_at<alpha>, Count>>> {};

// Open MPI's, as in core:overload-allowed and socket:PE=4.
struct Modifier : plus<sor<alnum, one<'-', '='>>> {
  static constexpr auto expected = "a count";
};
struct End : seq<Blanks, eof> {
  static constexpr auto expected = "nothing more";
};
struct Modifiers : seq<opt<one<':'>, list<Expect<Modifier>, one<':', ','>>>, Expect<End>> {};

struct BindToValue : seq<Blanks, sor<Numbered, seq<Things, Modifiers>>> {};

struct PerResource : NumberLike {};
struct Colon : one<':'> {
  static constexpr auto expected = "':', as in ppr:4:node";
};
struct Mapped : seq<opt<TAO_PEGTL_ISTRING("ppr:"), PerResource, Expect<Colon>>, Things> {};
struct NoType : at<one<':'>, alpha> {};  // as in :OVERSUBSCRIBE
struct MapByValue : seq<Blanks, sor<NoType, Mapped>, Modifiers> {};

struct Policy : star<alpha> {};
struct MembindValue
    : seq<Blanks, Policy, opt<one<':'>, list<NumberSpan, one<',', '+'>>>, Expect<End>> {};

}  // namespace roster::grammar::rules::binding
