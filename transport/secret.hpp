// Random tokens: the job's secret, nonces and names that nobody can guess.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace roster::transport {

using Secret = std::array<std::uint8_t, 16>;

Secret make_secret();
bool same_secret(const Secret& one, const Secret& other);  // in constant time

std::string to_hex(const Secret& secret);
Secret secret_from_hex(std::string_view text);  // throws on anything else

}  // namespace roster::transport
