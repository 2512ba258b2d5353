#include "server/http/transport.h"

#include <csignal>
#include <list>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "server/http/connection.h"
#include "server/system/log.h"

namespace weighbridge {
namespace {

using Tcp = asio::ip::tcp;

constexpr std::chrono::milliseconds kInspectionPeriod{50};
constexpr std::size_t kOverCapacityConnections = 256;  // Told 503; any more wait in the listen queue.
constexpr std::chrono::seconds kProbeTimeout{3};

Tcp::endpoint resolve(asio::io_context& io, std::string host, std::uint16_t port) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return *Tcp::resolver(io).resolve(host, std::to_string(port), Tcp::resolver::numeric_service).begin();
}

std::string authority_of(const Tcp::endpoint& endpoint) {
  const std::string address = endpoint.address().to_string();
  return fmt::format("{}:{}", endpoint.address().is_v6() ? "[" + address + "]" : address, endpoint.port());
}

}  // namespace

struct Transport::State {
  const ServeOptions& options;
  asio::io_context io{1};
  asio::signal_set signals{io, SIGTERM, SIGINT};
  Tcp::acceptor acceptor{io};
  std::list<Connection> connections{};

  asio::awaitable<void> pause() {
    asio::steady_timer timer(io, kInspectionPeriod);
    co_await timer.async_wait(asio::use_awaitable);
  }

  asio::awaitable<void> accept(Connection::Shared& shared) {
    while (!shared.draining) {
      boost::system::error_code error = asio::error::no_descriptors;
      Tcp::socket socket(io);
      if (connections.size() < options.max_connections + kOverCapacityConnections) {
        co_await acceptor.async_accept(socket, reporting_to(error));
      }
      if (error) {
        co_await pause();  // Out of descriptors, most likely, and some will come back.
      } else {
        start(shared, std::move(socket));
      }
    }
  }

  void start(Connection::Shared& shared, Tcp::socket socket) {
    const bool over_capacity = connections.size() >= options.max_connections;
    const auto connection = connections.emplace(connections.end(), shared, std::move(socket), over_capacity);
    shared.handler.count_connections(connections.size());
    asio::co_spawn(io, connection->serve(), [this, &shared, connection](const std::exception_ptr& error) {
      if (error) log_event(LogLevel::Debug, "connection failed", error_from(error).what());
      connections.erase(connection);
      shared.handler.count_connections(connections.size());
    });
  }

  asio::awaitable<void> inspect(const Connection::Shared& shared) {
    while (!shared.draining || !connections.empty()) {
      co_await pause();
      const auto now = Connection::Clock::now();
      for (Connection& connection : connections) connection.inspect(now);
    }
  }
};

Transport::Transport(const ServeOptions& options) : state_(new State{options}) {
  try {
    state_->acceptor = Tcp::acceptor(state_->io, resolve(state_->io, options.host, options.port));
  } catch (const boost::system::system_error& error) {
    fail(Failure::BadRequest, "cannot listen on {}:{}: {}; choose another --host or --port", options.host, options.port,
         error.code().message());
  }
}

Transport::~Transport() = default;

bool Transport::is_loopback() const { return state_->acceptor.local_endpoint().address().is_loopback(); }

std::string Transport::url() const { return "http://" + authority_of(state_->acceptor.local_endpoint()); }

void Transport::run(Handler& handler, const std::function<void()>& on_stop) {
  Connection::Shared shared{state_->options, handler};
  state_->signals.async_wait([&](const boost::system::error_code& /*error*/, int /*signal*/) {
    shared.draining = true;
    state_->signals.clear();
    state_->acceptor.close();
    on_stop();
  });
  asio::co_spawn(state_->io, state_->accept(shared), asio::detached);
  asio::co_spawn(state_->io, state_->inspect(shared), asio::detached);
  state_->io.run();
}

int fetch_status(const std::string& host, std::uint16_t port, const std::string& path) {
  asio::io_context io(1);
  Tcp::endpoint endpoint = resolve(io, host, port);
  if (endpoint.address().is_unspecified())
    endpoint = resolve(io, endpoint.address().is_v6() ? "::1" : "127.0.0.1", port);
  Tcp::socket socket(io);
  boost::system::error_code error = asio::error::timed_out;
  socket.async_connect(endpoint, [&](const boost::system::error_code& result) { error = result; });
  io.run_for(kProbeTimeout);
  if (error) fail(Failure::Busy, "cannot reach {}: {}", authority_of(endpoint), error.message());

  BlockingSocket link(socket.native_handle(), {kProbeTimeout, 0});
  link.send(fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", path, authority_of(endpoint)));
  std::string line(std::string_view("HTTP/1.1 200").size(), '\0');
  try {
    link.fill(line);
  } catch (const Error&) {
    fail(Failure::Busy, "{} does not answer", authority_of(endpoint));
  }
  return std::atoi(line.c_str() + line.size() - 3);
}

}  // namespace weighbridge
