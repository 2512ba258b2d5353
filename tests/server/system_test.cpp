#include <set>

#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "decoders/read_model.h"
#include "server/service/response_cache.h"
#include "server/service/routes.h"
#include "server/system/digest.h"
#include "server/system/mapping_guard.h"
#include "server/system/threads.h"
#include "server/upload/window.h"
#include "server/version.h"

namespace weighbridge {
namespace {

class InFolder : public ::testing::Test {
 protected:
  InFolder() { make_folders(folder_.path()); }

  File write(const std::string& name, std::string_view content) const {
    const std::string path = folder_.path() + "/" + name;
    make_folders(path.substr(0, path.rfind('/')));
    File file(path, O_RDWR | O_CREAT);
    file.write(content);
    return file;
  }

  TemporaryPath folder_{::testing::TempDir() + "weighbridge-" + random_hex(8)};
};

char read_byte(Bytes mapped, std::uint64_t offset) {
  return *reinterpret_cast<const volatile char*>(mapped.data() + offset);
}

TEST(Digest, MatchesTheExampleOfFips180) {
  EXPECT_EQ(sha256("abc"), Digest::parse("BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD"));
  EXPECT_FALSE(Digest::parse(std::string(63, 'a')));
  EXPECT_FALSE(Digest::parse("../" + std::string(61, 'a')));
}

TEST(Version, HasABuildId) { EXPECT_EQ(build_id().size(), 40U); }

TEST_F(InFolder, TheTightestQuotaAboveTheProcessCounts) {
  write("cpu.max", "max 100000\n");
  write("pod/cpu.max", "250000 100000\n");
  write("pod/app/cpu.max", "800000 100000\n");
  write("cpu/cpu.cfs_quota_us", "-1\n");
  write("cpu/cpu.cfs_period_us", "100000\n");
  write("cpu/job/cpu.cfs_quota_us", "50000\n");
  write("cpu/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cores_in_quota("0::/pod/app\n", folder_.path()), 3U);
  EXPECT_EQ(cores_in_quota("3:cpuset:/pod\n2:cpu,cpuacct:/job\n0::/\n", folder_.path()), 1U);
  EXPECT_EQ(cores_in_quota("3:cpuset:/job\n2:cpu:/\n0::/\n", folder_.path()), std::nullopt);
}

TEST_F(InFolder, AFaultSpoilsOnlyTheGuardOfItsMapping) {
  constexpr std::uint64_t kSize = 1 << 20;
  const File shrinking = write("a", std::string(kSize, 'a'));
  const Part lost = map_file(shrinking.path(), "a");
  const Part other = map_file(write("b", "b").path(), "b");
  MappingGuard of_lost;
  MappingGuard of_other;
  of_lost.watch({lost.bytes});
  of_other.watch({other.bytes});
  ASSERT_EQ(ftruncate(shrinking.descriptor(), 1), 0);
  EXPECT_EQ(read_byte(lost.bytes, 0), 'a');
  EXPECT_TRUE(of_lost.intact());
  EXPECT_EQ(read_byte(lost.bytes, kSize / 2), 0);
  EXPECT_FALSE(of_lost.intact());
  EXPECT_TRUE(of_other.intact());
}

TEST_F(InFolder, AWindowStartsAnywhereAndFailsOnlyIfItIsReadPastTheFile) {
  constexpr std::uint64_t kSize = 1 << 20;
  const File file = write("a", std::string(70'001, 'a') + "b");
  read_window(file, 70'001, kSize, [](Bytes window) { EXPECT_EQ(read_byte(window, 0), 'b'); });
  EXPECT_THROW(read_window(file, 0, kSize, [](Bytes window) { read_byte(window, kSize - 1); }), Error);
}

TEST_F(InFolder, TheResponseCacheIsBoundedAndForgetsAtADelete) {
  const File manifest = write("a.json", "{}");
  ResponseCache cache(100'000, folder_.path());
  const auto answer = std::make_shared<const Response>(text_response(std::string(20'000, 'x')));
  const std::uint64_t epoch = cache.find("a").epoch;
  for (const char* key : {"a", "b", "c", "d"}) cache.insert(key, answer, epoch);
  EXPECT_EQ(cache.find("a").response, answer);
  cache.insert("e", answer, epoch);
  EXPECT_EQ(cache.find("b").response, nullptr);
  EXPECT_EQ(cache.find("a").response, answer);

  remove_tree(manifest.path());
  EXPECT_EQ(cache.find("a").response, nullptr);
  cache.insert("a", answer, epoch);  // Computed before the delete.
  EXPECT_EQ(cache.find("a").response, nullptr);
}

TEST(Routes, NoneIsShadowedAndOnlyProbesAndPagesArePublic) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Route& route : routes()) {
    for (const std::string_view method : route.methods)
      EXPECT_TRUE(seen.emplace(method, route.path).second) << route.path;
    EXPECT_EQ(route.permission == Permission::Public, !route.path.starts_with("/v1/") && route.path != "/metrics")
        << route.path;
  }
}

}  // namespace
}  // namespace weighbridge
