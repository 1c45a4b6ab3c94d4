// A range of numbers, as several of the grammars write it: "3" or "3-7".
#pragma once

#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace roster::grammar {

struct Span {
  int first = 0;
  int last = 0;

  bool operator==(const Span&) const = default;
};

// Throws if the range runs backwards, or past `maximum`. `what` names one of its numbers.
Span read_span(const Source& source, std::string_view spot, std::string_view what, int maximum);

// Every number in the spans, ascending and once each.
std::vector<int> numbers_in(std::vector<Span> spans);

}  // namespace roster::grammar
