#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "decoders/read_model.h"
#include "decoders/reading/formats.h"
#include "tests/fixtures/hub_writers.h"
#include "tests/support/decoding.h"

namespace weighbridge::testing {
namespace {

struct HubSample {
  const char* format;
  std::string (*write)();
};

class EachHubFormat : public ::testing::TestWithParam<HubSample> {};

TEST_P(EachHubFormat, IsToldByItsContent) {
  const Model model = read_model(parts_of({{"misnamed.onnx", GetParam().write()}}), {});
  EXPECT_EQ(model.format, GetParam().format);
  EXPECT_TRUE(model.complete());
  EXPECT_EQ(model.tensors.front().shape, (Shape{2, 3}));
  EXPECT_EQ(values_of(model.tensors.front()), (std::vector<double>{1, 2, 3, 4, 5, 6}));
}

TEST_P(EachHubFormat, RefusesEveryPrefix) {
  const std::string file = GetParam().write();
  for (std::size_t size = 0; size < file.size(); ++size) {
    const Failure failure = error_of([&] { read_model(parts_of({{"m", file.substr(0, size)}}), {}); }).failure();
    EXPECT_TRUE(failure == Failure::Damaged || (size < 16 && failure == Failure::UnknownFormat)) << size;
  }
}

TEST_P(EachHubFormat, ReadsOrRefusesEveryMutation) {
  const std::string file = GetParam().write();
  EXPECT_GT(count_refused_mutations(*format_of(Bytes(file)), {{"m", file}}, 3000), file.size());
}

INSTANTIATE_TEST_SUITE_P(Samples, EachHubFormat,
                         ::testing::Values(HubSample{"safetensors", sample_safetensors}, HubSample{"gguf", sample_gguf},
                                           HubSample{"npy", sample_npy},
                                           HubSample{"pytorch", sample_legacy_checkpoint}),
                         [](const auto& sample) { return sample.param.format; });

// The server decodes uploads that are still arriving. Here the data lies on a page that cannot be read.
TEST(HubHeaders, AreDecodedWithoutTouchingTheData) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  for (const auto& [file, data_bytes] : {std::pair(sample_safetensors(), 24 + 2), std::pair(sample_gguf(), 24 + 34)}) {
    auto* pages =
        static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
    const std::size_t header_bytes = file.size() - data_bytes;
    file.copy(pages + page - header_bytes, header_bytes);
    const Parts parts({{"m", Bytes(pages + page - header_bytes, file.size()), nullptr}});
    EXPECT_EQ(read_model(parts, {}).tensors.size(), 2U);
    munmap(pages, 2 * page);
  }
}

}  // namespace
}  // namespace weighbridge::testing
