// Text that a user wrote, and messages that point into it.
// Syntax trees hold views of the text, which are also their positions: keep the Source alive.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "grammar/limits.hpp"

namespace roster::grammar {

class Source {
 public:
  // The value of an option or variable, which `origin` names as typed.
  Source(std::string_view origin, std::string text);

  // Reads UTF-8, or UTF-16 as Windows marks it.
  static Source file(const std::string& path, std::size_t most_bytes = limit::file_bytes);
  // A file's content, for messages to name by `path` and line.
  static Source file_content(std::string_view path, std::string content);

  std::string_view text() const { return *text_; }
  const std::string& origin() const { return origin_; }
  // "-hosts", or "hosts.txt:3".
  std::string place_of(std::string_view spot) const;

  // Throws the message, with the line that holds `spot` and a caret under it.
  [[noreturn]] void fail_at(std::string_view spot, std::string_view message) const;
  // The same, saying what stands there instead. An empty `spot` stands for the word it starts.
  [[noreturn]] void expected(std::string_view spot, std::string_view what) const;

  // The decimal number in `spot`, which `what` names in the message if it is none or out of range.
  int number(std::string_view spot, std::string_view what, int minimum, int maximum) const;

 private:
  std::string origin_;
  std::shared_ptr<const std::string> text_;  // so that views survive a move
  bool is_file_ = false;
};

// Users' text made safe for a one-line message: shortened, and without control characters.
std::string printable(std::string_view text);

}  // namespace roster::grammar
