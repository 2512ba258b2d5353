#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "decoders/bytes.h"

struct SHA256state_st;

namespace weighbridge {

// Exactly 64 lower-case hex digits, and therefore safe in a path.
class Digest {
 public:
  static std::optional<Digest> parse(std::string_view text);  // In either case.

  const std::string& hex() const { return hex_; }
  auto operator<=>(const Digest&) const = default;

 private:
  explicit Digest(std::string hex) : hex_(std::move(hex)) {}

  std::string hex_;
};

class Sha256 {
 public:
  Sha256();
  ~Sha256();

  void add(Bytes bytes);
  Digest finish();

 private:
  std::unique_ptr<SHA256state_st> state_;
};

Digest sha256(std::string_view bytes);

std::string to_hex(Bytes bytes);
// Twice `bytes` hex digits that cannot be guessed.
std::string random_hex(std::size_t bytes);

}  // namespace weighbridge
