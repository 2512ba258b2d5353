#include "server/system/mapping_guard.h"

#include <csignal>
#include <mutex>

#include <sys/mman.h>
#include <unistd.h>

namespace weighbridge {

// The handler may take the mutex: the signal comes from reading a mapping, which nobody does while holding it.
struct MappingGuard::Registry {
  std::mutex mutex;
  std::list<MappingGuard*> guards;

  static Registry& instance() {
    static Registry* const registry = [] {
      struct sigaction action {};
      action.sa_sigaction = on_bus_error;
      action.sa_flags = SA_SIGINFO;
      sigaction(SIGBUS, &action, nullptr);
      return new Registry;  // Never destroyed: other threads may outlive main.
    }();
    return *registry;
  }

  // Spoils whom the fault concerns, and returns where the lost bytes end; null when it concerns nobody.
  const std::byte* spoil(const std::byte* address) {
    const std::lock_guard lock(mutex);
    const std::byte* end = nullptr;
    for (MappingGuard* guard : guards) {
      for (const Bytes& mapping : guard->mappings_) {
        if (address < mapping.data() || address >= mapping.end()) continue;
        guard->intact_ = false;
        end = end == nullptr ? mapping.end() : std::min(end, mapping.end());
      }
    }
    if (end != nullptr) return end;
    for (MappingGuard* guard : guards) {
      if (!guard->mappings_.empty()) continue;
      guard->intact_ = false;
      end = address + 1;
    }
    return end;
  }

  static void on_bus_error(int signal, siginfo_t* info, void* /*context*/) {
    auto* address = static_cast<std::byte*>(info->si_addr);
    const std::byte* end = info->si_code == BUS_ADRERR ? instance().spoil(address) : nullptr;
    std::byte* page = address - reinterpret_cast<std::uintptr_t>(address) % getpagesize();
    if (end == nullptr ||
        mmap(page, end - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
      std::signal(signal, SIG_DFL);
      std::raise(signal);
    }
  }
};

MappingGuard::MappingGuard() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  entry_ = registry.guards.insert(registry.guards.end(), this);
}

MappingGuard::~MappingGuard() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  registry.guards.erase(entry_);
}

void MappingGuard::watch(std::vector<Bytes> mappings) {
  const std::lock_guard lock(Registry::instance().mutex);
  mappings_ = std::move(mappings);
}

}  // namespace weighbridge
