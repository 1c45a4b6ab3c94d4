#include "grammar/host_name.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/text.hpp"
#include "grammar/limits.hpp"
#include "grammar/span.hpp"

namespace roster::grammar {
namespace {

constexpr int largest_in_name = 999'999'999;
constexpr std::string_view decimal_digits = "0123456789";

bool is_plain(std::string_view name, std::string_view also) {
  const auto starts = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  return !name.empty() && name.size() <= limit::host_name && starts(name.front()) &&
         std::ranges::all_of(name, [&](char letter) {
           return starts(letter) || also.find(letter) != std::string_view::npos;
         });
}

bool is_ipv6_address(std::string_view name) {
  const std::size_t zone = name.find('%');
  in6_addr address{};
  return ::inet_pton(AF_INET6, std::string(name.substr(0, zone)).c_str(), &address) == 1 &&
         name.find('\0') == std::string_view::npos &&
         (zone == std::string_view::npos || is_plain(name.substr(zone + 1), ".-+"));
}

// Calls `use(piece, span)` for each part of "01-16,20".
template <typename Use>
void for_each_span(const Source& source, std::string_view range, Use use) {
  for (const std::string_view piece : split(range, ",")) {
    use(piece, read_span(source, piece, "a number", largest_in_name));
  }
}

// Before any name is made, so that a pattern past the limits costs nothing.
void check_size(const Source& source, std::string_view pattern) {
  std::int64_t names = 1;
  std::size_t length = 0;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::size_t open = std::min(rest.find('['), rest.size());
    length += open;
    if (open == rest.size()) break;
    const std::size_t close = rest.find(']');
    std::int64_t choices = 0;
    std::size_t widest = 0;
    for_each_span(source, rest.substr(open + 1, close - open - 1), [&](auto piece, Span span) {
      choices += span.last - span.first + 1;
      for (const auto number : split(piece, "-")) widest = std::max(widest, number.size());
    });
    length += widest;
    names *= std::min<std::int64_t>(choices, limit::hosts + 1);
    if (names > limit::hosts) {
      source.fail_at(pattern, fmt::format("this is more than the limit of {} hosts", limit::hosts));
    }
    rest.remove_prefix(close + 1);
  }
  if (length > limit::host_name) {
    source.fail_at(pattern,
                   fmt::format("a host's name has at most {} characters", limit::host_name));
  }
}

// A name cut around its last number.
struct NumberedName {
  std::string_view prefix, digits, suffix;
  int number = -1;

  explicit NumberedName(std::string_view name) {
    const std::size_t last = name.find_last_of(decimal_digits);
    if (last == std::string_view::npos || name.find(':') != std::string_view::npos) return;
    const std::size_t first = name.find_last_not_of(decimal_digits, last) + 1;
    prefix = name.substr(0, first);
    digits = name.substr(first, last + 1 - first);
    suffix = name.substr(last + 1);
    if (digits.size() < 10) number = *to_number<int>(digits);
  }

  bool is_like(const NumberedName& other) const {
    return number >= 0 && other.number >= 0 && prefix == other.prefix && suffix == other.suffix;
  }
};

std::string padded(int number, std::size_t width) { return fmt::format("{:0{}}", number, width); }

}  // namespace

std::vector<std::string> expand_host_names(const Source& source, std::string_view pattern) {
  if (pattern.find(':') != std::string_view::npos) {
    if (pattern.front() == '[') pattern = pattern.substr(1, pattern.size() - 2);
    if (!is_ipv6_address(pattern)) source.expected(pattern, "an IPv6 address");
    return {std::string(pattern)};
  }
  check_size(source, pattern);
  std::vector<std::string> names(1);
  while (true) {
    const std::size_t open = pattern.find('[');
    for (std::string& name : names) name += pattern.substr(0, open);
    if (open == std::string_view::npos) return names;
    const std::size_t close = pattern.find(']');
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for_each_span(source, pattern.substr(open + 1, close - open - 1), [&](auto piece, Span span) {
        const std::size_t width = std::min(piece.find('-'), piece.size());
        for (int number = span.first; number <= span.last; ++number) {
          longer.push_back(name + padded(number, width));
        }
      });
    }
    names = std::move(longer);
    pattern.remove_prefix(close + 1);
  }
}

std::string fold_host_names(std::span<const std::string_view> names) {
  std::string folded;
  for (std::size_t next = 0; next < names.size();) {
    if (next > 0) folded += ',';
    const NumberedName head(names[next]);
    if (next + 1 == names.size() || !head.is_like(NumberedName(names[next + 1]))) {
      folded += as_listed(names[next++]);
      continue;
    }
    folded.append(head.prefix).append("[");
    while (next < names.size() && head.is_like(NumberedName(names[next]))) {
      const NumberedName first(names[next++]);
      int last = first.number;
      for (; next < names.size(); ++next, ++last) {
        const NumberedName name(names[next]);
        if (!head.is_like(name) || name.digits != padded(last + 1, first.digits.size())) break;
      }
      folded += first.digits;
      if (last > first.number) folded.append("-").append(padded(last, first.digits.size()));
      folded += ',';
    }
    folded.back() = ']';
    folded += head.suffix;
  }
  return folded;
}

std::string as_listed(std::string_view name) {
  return name.find(':') == std::string_view::npos ? std::string(name) : fmt::format("[{}]", name);
}

bool is_host_name(std::string_view name) { return is_plain(name, ".-+") || is_ipv6_address(name); }

bool is_user_name(std::string_view name) { return is_plain(name, ".-+@"); }

}  // namespace roster::grammar
