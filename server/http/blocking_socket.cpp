#include "server/http/blocking_socket.h"

#include <algorithm>
#include <cerrno>

#include <poll.h>
#include <sys/socket.h>

#include "server/http/problem.h"

namespace weighbridge {

void Patience::transferred(std::uint64_t bytes) {
  const Seconds earned = rate_ == 0 ? most_ : Seconds(static_cast<double>(bytes) / static_cast<double>(rate_));
  left_ = std::min(most_, left_ + earned);
}

std::size_t BlockingSocket::receive(std::span<char> buffer) {
  for (;;) {
    const ssize_t count = ::recv(descriptor_, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (count > 0) {
      patience_.transferred(count);
      return count;
    }
    wait_unless_failed(count, POLLIN);
  }
}

// After a short read, it sleeps until all the rest is there, and not only the next packet.
void BlockingSocket::fill(std::span<char> buffer) {
  buffer = buffer.subspan(receive(buffer));
  while (!buffer.empty()) {
    wake_at(buffer.size());
    buffer = buffer.subspan(receive(buffer));
    if (buffer.empty()) wake_at(1);
  }
}

void BlockingSocket::wake_at(std::size_t bytes) const {
  const int count = static_cast<int>(bytes);
  setsockopt(descriptor_, SOL_SOCKET, SO_RCVLOWAT, &count, sizeof(count));
}

void BlockingSocket::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(descriptor_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(count);
    } else {
      wait_unless_failed(count, POLLOUT);
    }
  }
}

void BlockingSocket::wait_unless_failed(std::int64_t result, short events) {
  if (result == 0 || (errno != EAGAIN && errno != EINTR)) {
    fail(Failure::BadRequest, "the connection was closed before the whole body had arrived");
  }
  if (patience_.left().count() <= 0) {
    fail(kRequestTimeout, "the body stalled or came too slowly (--timeout-seconds, --min-bytes-per-second)");
  }
  const auto start = std::chrono::steady_clock::now();
  pollfd watched{descriptor_, events, 0};
  ::poll(&watched, 1, 1 + static_cast<int>(1000 * std::min(patience_.left().count(), 60.0)));
  patience_.waited(std::chrono::steady_clock::now() - start);
}

bool has_hung_up(int descriptor) {
  pollfd watched{descriptor, POLLRDHUP, 0};
  return ::poll(&watched, 1, 0) > 0;
}

}  // namespace weighbridge
