// Random tokens: the job's secret, nonces and names that nobody can guess.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace roster::transport {

using Secret = std::array<std::uint8_t, 16>;

Secret make_secret();
bool same_secret(const Secret& one, const Secret& other);  // in constant time
std::uint64_t random_number();

std::string to_hex(std::span<const std::uint8_t> bytes);
bool from_hex(std::string_view text, std::span<std::uint8_t> bytes);  // false unless it fills them
Secret secret_from_hex(std::string_view text);                        // throws on anything else

}  // namespace roster::transport
