#include "decoders/name_map.h"

#include <deque>
#include <map>
#include <random>
#include <string>

#include <gtest/gtest.h>

namespace weighbridge {
namespace {

TEST(NameMap, AgreesWithTheStandardMapWhateverIsGuessed) {
  std::mt19937 random(1);
  const auto any_name = [&] { return std::string(random() % 3, 'x') + std::to_string(random() % 20'000); };
  std::deque<std::string> names{""};
  std::map<std::string, int> expected{{"", -1}};
  NameMap<int> map;
  map.add(names.front(), -1);
  for (int value = 0; value < 50'000; ++value) {
    const auto [entry, is_new] = expected.emplace(names.emplace_back(any_name()), value);
    const auto added = map.add(names.back(), value);
    ASSERT_EQ(added.first, entry->second);
    ASSERT_EQ(added.second, is_new);

    const std::string wanted = any_name();
    std::size_t guess = random() % 60'000;
    const int* found = map.find(wanted, guess);
    ASSERT_EQ(found, map.find(wanted));
    ASSERT_EQ(found != nullptr, expected.contains(wanted));
  }
  std::size_t guess = 0;
  for (const std::string& name : names) ASSERT_EQ(*map.find(name, guess), expected.at(name));
}

}  // namespace
}  // namespace weighbridge
