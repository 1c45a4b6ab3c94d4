#include "grammar/span.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace roster::grammar {

Span read_span(const Source& source, std::string_view spot, std::string_view what, int maximum) {
  const std::size_t dash = spot.find('-', 1);
  const int first = source.number(spot.substr(0, dash), what, 0, maximum);
  if (dash == std::string_view::npos) return {first, first};
  const int last = source.number(spot.substr(dash + 1), what, 0, maximum);
  if (last < first) {
    source.fail_at(spot, fmt::format("the range {} runs backwards", printable(spot)));
  }
  return {first, last};
}

std::vector<int> numbers_in(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::first);
  std::vector<int> numbers;
  for (const Span& span : spans) {
    const int first = numbers.empty() ? span.first : std::max(span.first, numbers.back() + 1);
    for (int number = first; number <= span.last; ++number) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace roster::grammar
