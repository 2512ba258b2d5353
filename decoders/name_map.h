#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>

namespace weighbridge {

// A map for the names of very many tensors or values, which it borrows. Entries lie in the order of their arrival,
// which is mostly that of their use, and only a table of 8 bytes a name is reached at random: that stays in the cache.
template <class T>
class NameMap {
 public:
  void reserve(std::size_t names) {
    entries_.reserve(names);
    slots_.reserve(names);
  }
  bool empty() const { return entries_.empty(); }

  // Null when it is absent. A pointer holds until the next `add`.
  const T* find(std::string_view name) const {
    std::size_t guess = SIZE_MAX;
    return find(name, guess);
  }
  // For a caller whose names mostly come in the order of their arrival: tries entry `guess` before the table, and
  // leaves it after the one that was found.
  const T* find(std::string_view name, std::size_t& guess) const {
    if (guess >= entries_.size() || entries_[guess].first != name) {
      const auto slot = slots_.find(key_of(name));
      if (slot == slots_.end()) return nullptr;
      guess = slot->entry;
    }
    return &entries_[guess++].second;
  }
  T* find(std::string_view name, std::size_t& guess) { return const_cast<T*>(std::as_const(*this).find(name, guess)); }

  // What the name stands for, and whether it is new. The first value for a name stays.
  std::pair<T&, bool> add(std::string_view name, T value) {
    const Key key = key_of(name);
    if (const auto slot = slots_.find(key); slot != slots_.end()) return {entries_[slot->entry].second, false};
    slots_.insert({key.hash, static_cast<std::uint32_t>(entries_.size())});
    return {entries_.emplace_back(name, std::move(value)).second, true};
  }

 private:
  using Entry = std::pair<std::string_view, T>;
  struct Slot {
    std::uint32_t hash;
    std::uint32_t entry;
  };
  struct Key {
    std::uint32_t hash;
    std::string_view name;
    const Entry* entries;
  };
  struct Matching {
    using is_transparent = void;
    std::size_t operator()(const auto& hashed) const { return hashed.hash; }
    bool operator()(Slot a, Slot b) const { return a.entry == b.entry; }
    bool operator()(const Key& key, Slot slot) const {
      return key.hash == slot.hash && key.name == key.entries[slot.entry].first;
    }
  };

  Key key_of(std::string_view name) const {
    return {static_cast<std::uint32_t>(std::hash<std::string_view>()(name)), name, entries_.data()};
  }

  std::vector<Entry> entries_;
  boost::unordered_flat_set<Slot, Matching, Matching> slots_;
};

}  // namespace weighbridge
