// Host names with ranges in them, both ways: n[01-03] and n01, n02, n03.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace roster::grammar {

// The names that a parsed pattern stands for; an IPv6 address loses its brackets.
std::vector<std::string> expand_host_names(const Source& source, std::string_view pattern);

// The shortest list of patterns that keeps the names' order, which -hosts would read back.
std::string fold_host_names(std::span<const std::string_view> names);

// With brackets if it is an IPv6 address.
std::string as_listed(std::string_view name);

// Whether a host list could hold this name or user: none can pass for an option of ssh.
bool is_host_name(std::string_view name);
bool is_user_name(std::string_view name);

}  // namespace roster::grammar
