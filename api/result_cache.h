#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weighbridge {

// Keeps computed results of one model across restarts. Any entry may vanish; none comes back changed or from
// another build. Keys match [a-z0-9-]+. Neither loading nor saving throws.
class ResultCache {
 public:
  virtual ~ResultCache() = default;
  virtual std::optional<std::string> load(std::string_view key) = 0;
  virtual void save(std::string_view key, std::string_view bytes) = 0;

  // The cache belongs to one build, so plain structs can be kept as they lie in memory. An absent entry has none.
  template <class Record>
  std::vector<Record> load_records(std::string_view key) {
    const std::string bytes = load(key).value_or("");
    std::vector<Record> records(bytes.size() / sizeof(Record));
    if (!records.empty()) std::memcpy(records.data(), bytes.data(), records.size() * sizeof(Record));
    return records;
  }
  template <class Record>
  void save_records(std::string_view key, const std::vector<Record>& records) {
    static_assert(std::is_trivially_copyable_v<Record>);
    save(key, {reinterpret_cast<const char*>(records.data()), records.size() * sizeof(Record)});
  }
};

}  // namespace weighbridge
