// Host names, as host lists, host files, rank maps and rank files all write them.
#pragma once

#include "grammar/rules/common.hpp"

namespace roster::grammar::rules {

struct NameStart : sor<alnum, one<'_'>> {};
struct NameLetter : sor<alnum, one<'_', '.', '-', '+'>> {};
struct PlainName : seq<NameStart, star<NameLetter>> {};

// A directory service's user has an @ of its own: me@example.org@node1.
struct UserName : seq<PlainName, star<one<'@'>, PlainName, at<one<'@'>>>> {};
struct UserPrefix : seq<at<PlainName, one<'@'>>, UserName, one<'@'>> {};

struct AddressLetters : seq<plus<sor<xdigit, one<':', '.'>>>, opt<one<'%'>, plus<NameLetter>>> {};
struct AddressGroup : seq<star<xdigit>, one<':'>> {};
struct CloseAddress : one<']'> {
  static constexpr auto expected = "']' after the IPv6 address";
};
struct BracketedAddress : seq<one<'['>, at<AddressGroup>, AddressLetters, Expect<CloseAddress>> {};
// Told from `name:slots` by its "::" or its eight groups.
struct BareAddress : seq<at<sor<rep<7, AddressGroup>, seq<until<two<':'>, sor<xdigit, one<':'>>>>>>,
                         AddressLetters> {};

struct RangeNumber : Digits {
  static constexpr auto expected = "a number, as in n[01-16,20]";
};
struct NameSpan : seq<Expect<RangeNumber>, opt<one<'-'>, Expect<RangeNumber>>> {};
struct CloseRange : one<']'> {
  static constexpr auto expected = "',' or ']'";
};
struct NameRange : seq<one<'['>, list<NameSpan, one<','>>, Expect<CloseRange>> {};
struct NamePattern : seq<sor<NameStart, NameRange>, star<sor<NameLetter, NameRange>>> {};

}  // namespace roster::grammar::rules
