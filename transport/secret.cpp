#include "transport/secret.hpp"

#include <nettle/base16.h>
#include <nettle/memops.h>
#include <unistd.h>

#include <bit>

#include "base/error.hpp"

namespace roster::transport {

Secret make_secret() {
  Secret secret;
  check(::getentropy(secret.data(), secret.size()), "get random bytes");
  return secret;
}

bool same_secret(const Secret& one, const Secret& other) {
  return memeql_sec(one.data(), other.data(), one.size()) != 0;
}

std::uint64_t random_number() {
  return std::bit_cast<std::array<std::uint64_t, 2>>(make_secret())[0];
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  std::string text(BASE16_ENCODE_LENGTH(bytes.size()), '\0');
  base16_encode_update(text.data(), bytes.size(), bytes.data());
  return text;
}

bool from_hex(std::string_view text, std::span<std::uint8_t> bytes) {
  base16_decode_ctx decoder;
  base16_decode_init(&decoder);
  std::size_t length = 0;
  return text.size() == BASE16_ENCODE_LENGTH(bytes.size()) &&
         base16_decode_update(&decoder, &length, bytes.data(), text.size(), text.data()) != 0 &&
         length == bytes.size();
}

Secret secret_from_hex(std::string_view text) {
  Secret secret;
  if (!from_hex(text, secret)) fail("the job's secret is malformed");
  return secret;
}

}  // namespace roster::transport
