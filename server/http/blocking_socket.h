#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>

namespace weighbridge {

// How much longer a transfer may be waited for. Waiting uses it up, and bytes earn it back at the minimum rate, so
// both a silent client and one that trickles run out.
class Patience {
 public:
  using Seconds = std::chrono::duration<double>;

  Patience(Seconds longest_silence, std::uint64_t min_bytes_per_second)
      : most_(longest_silence), left_(longest_silence), rate_(min_bytes_per_second) {}

  Seconds left() const { return left_; }
  void waited(Seconds time) { left_ -= time; }
  void transferred(std::uint64_t bytes);

 private:
  Seconds most_;
  Seconds left_;
  std::uint64_t rate_;
};

// A non-blocking socket, borrowed by a thread that may wait. Throws Error when the client goes or is too slow.
class BlockingSocket {
 public:
  BlockingSocket(int descriptor, Patience patience) : descriptor_(descriptor), patience_(patience) {}

  std::size_t receive(std::span<char> buffer);  // At least one byte.
  void fill(std::span<char> buffer);
  void send(std::string_view bytes);

 private:
  void wake_at(std::size_t bytes) const;
  void wait_unless_failed(std::int64_t result, short events);

  int descriptor_;
  Patience patience_;
};

// Whether the peer has closed or reset the connection.
bool has_hung_up(int descriptor);

}  // namespace weighbridge
