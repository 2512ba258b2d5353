#include "server/system/digest.h"

// The direct SHA-256 calls run the same assembly as EVP, without loading providers and a configuration first.
#define OPENSSL_API_COMPAT 10101
#include <fmt/format.h>
#include <openssl/sha.h>
#include <unistd.h>

#include "decoders/strings.h"
#include "server/system/file.h"

namespace weighbridge {

std::optional<Digest> Digest::parse(std::string_view text) {
  if (text.size() != 2 * SHA256_DIGEST_LENGTH) return std::nullopt;
  if (text.find_first_not_of("0123456789abcdefABCDEF") != std::string_view::npos) return std::nullopt;
  return Digest(lower_case(text));
}

Sha256::Sha256() : state_(std::make_unique<SHA256_CTX>()) { SHA256_Init(state_.get()); }

Sha256::~Sha256() = default;

void Sha256::add(Bytes bytes) { SHA256_Update(state_.get(), bytes.data(), bytes.size()); }

Digest Sha256::finish() {
  unsigned char raw[SHA256_DIGEST_LENGTH];
  SHA256_Final(raw, state_.get());
  return *Digest::parse(to_hex({raw, sizeof(raw)}));
}

Digest sha256(std::string_view bytes) {
  Sha256 hash;
  hash.add(Bytes(bytes));
  return hash.finish();
}

std::string to_hex(Bytes bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

std::string random_hex(std::size_t bytes) {
  std::string raw(bytes, '\0');
  if (getentropy(raw.data(), raw.size()) != 0) fail_with_errno("read", "random bytes");
  return to_hex(Bytes(raw));
}

}  // namespace weighbridge
