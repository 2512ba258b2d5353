#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "api/operation.h"
#include "server/service/access.h"

namespace weighbridge {

struct Call;

struct Route {
  enum class Thread : std::uint8_t { Worker, Io };  // Io is for what needs no disk and no computing.

  std::vector<std::string_view> methods;  // GET implies HEAD.
  std::string_view path;
  Permission permission;
  Response (*handle)(Call& call);
  Thread thread = Thread::Worker;
  const Operation* operation = nullptr;
};

// Every route that the server answers: its own, then one for each of operations() that has methods.
const std::vector<Route>& routes();

// Sets the exchange's route and placeholders from its method and target. Throws for 404, and for 405 with Allow set.
void find_route(Exchange& exchange);

}  // namespace weighbridge
