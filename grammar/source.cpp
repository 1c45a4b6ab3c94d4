#include "grammar/source.hpp"

#include <iconv.h>

#include <algorithm>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "grammar/limits.hpp"

namespace roster::grammar {
namespace {

constexpr std::size_t shown_before_caret = 60;
constexpr std::size_t shown_in_all = 100;

bool continues_a_character(char byte) { return (byte & 0xc0) == 0x80; }

std::size_t columns_of(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_a_character));
}

std::string from_utf16(const std::string& path, std::string bytes) {
  std::string text(bytes.size() * 2, '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) fail_with_errno("read UTF-16 from " + path);
  ::iconv(converter, &input, &input_left, &output, &output_left);
  ::iconv_close(converter);
  if (input_left > 0) fail("{} starts as UTF-16 but does not go on so; save it as UTF-8", path);
  text.resize(text.size() - output_left);
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::size_t length = std::min(text.size(), shown_in_all);
  while (length > 0 && length < text.size() && continues_a_character(text[length])) --length;
  std::string shown(text.substr(0, length));
  for (char& letter : shown) {
    if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
      letter = letter == '\t' ? ' ' : '?';
    }
  }
  return length < text.size() ? shown + "..." : shown;
}

Source::Source(std::string_view origin, std::string text)
    : origin_(origin), text_(std::make_shared<const std::string>(std::move(text))) {}

Source Source::file(const std::string& path, std::size_t most_bytes) {
  return file_content(path, read_file(path, most_bytes));
}

Source Source::file_content(std::string_view path, std::string content) {
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff")) {
    content = from_utf16(std::string(path), std::move(content));
  }
  if (content.starts_with("\xef\xbb\xbf")) content.erase(0, 3);
  if (content.find('\0') != std::string::npos) {
    fail("{} is not a text file: it holds zero bytes; save it as UTF-8", path);
  }
  Source source(path, std::move(content));
  source.is_file_ = true;
  return source;
}

std::string Source::place_of(std::string_view spot) const {
  if (!is_file_) return origin_;
  const std::string_view before(text().data(), spot.data());
  const auto ends = std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  return fmt::format("{}:{}", origin_, ends + 1);
}

void Source::fail_at(std::string_view spot, std::string_view message) const {
  std::string_view before(text().data(), spot.data());
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  const bool cut = before.size() > shown_before_caret;
  if (cut) before.remove_prefix(before.size() - shown_before_caret);
  std::string_view line(before.data(), text().data() + text().size());
  line = line.substr(0, line.find_first_of("\r\n"));
  const std::string_view lead = cut ? "  ..." : "  ";
  fail("{}: {}\n{}{}\n{}^", place_of(spot), message, lead, printable(line),
       std::string(lead.size() + columns_of(before), ' '));
}

void Source::expected(std::string_view spot, std::string_view what) const {
  if (spot.empty()) {
    const std::string_view rest(spot.data(), text().data() + text().size());
    if (rest.empty() || rest.front() == '\r' || rest.front() == '\n') {
      fail_at(spot, fmt::format("expected {} at the end{}", what, is_file_ ? " of the line" : ""));
    }
    spot = rest.substr(0, rest.find_first_of(" \t\r\n,", 1));
    if (spot.front() == ',') spot = spot.substr(0, 1);
  }
  fail_at(spot, fmt::format("expected {}, not '{}'", what, printable(spot)));
}

int Source::number(std::string_view spot, std::string_view what, int minimum, int maximum) const {
  const auto value = to_number<int>(spot);
  if (!value || *value < minimum || *value > maximum) {
    expected(spot, fmt::format("{} from {} to {}", what, minimum, maximum));
  }
  return *value;
}

}  // namespace roster::grammar
