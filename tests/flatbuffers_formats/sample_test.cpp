#include <gtest/gtest.h>

#include "decoders/read_model.h"
#include "tests/fixtures/sample_model.h"

namespace weighbridge::testing {
namespace {

TEST(Sample, IsWhatTheWriterGives) {
  const Part committed = map_file(SAMPLE_PATH, "sample.tflite");
  EXPECT_TRUE(committed.bytes.text() == sample_model()) << "build the target `sample` to write it again";
}

}  // namespace
}  // namespace weighbridge::testing
