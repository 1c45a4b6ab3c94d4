#include "transport/secret.hpp"

#include <nettle/base16.h>
#include <nettle/memops.h>
#include <unistd.h>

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

std::string to_hex(const Secret& secret) {
  std::string text(BASE16_ENCODE_LENGTH(secret.size()), '\0');
  base16_encode_update(text.data(), secret.size(), secret.data());
  return text;
}

Secret secret_from_hex(std::string_view text) {
  Secret secret;
  base16_decode_ctx decoder;
  base16_decode_init(&decoder);
  std::size_t length = 0;
  if (text.size() != BASE16_ENCODE_LENGTH(secret.size()) ||
      base16_decode_update(&decoder, &length, secret.data(), text.size(), text.data()) == 0 ||
      length != secret.size()) {
    fail("the job's secret is malformed");
  }
  return secret;
}

}  // namespace roster::transport
