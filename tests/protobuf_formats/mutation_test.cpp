#include <gtest/gtest.h>

#include "decoders/onnx/onnx.h"
#include "decoders/xmodel/xmodel.h"
#include "tests/fixtures/protobuf_models.h"
#include "tests/support/decoding.h"

namespace weighbridge::testing {
namespace {

using Numbers = std::vector<double>;

TEST(Onnx, FloatsAreReadWhereTheyLie) {
  const std::string file = sample_onnx();
  const Parts parts({{"m", Bytes(file), nullptr}});
  const Model model = onnx_format().decode({parts.all()[0], parts, {}});
  const Bytes stored = views::storage_of(*tensor_named(model, "scale").values)->bytes;
  EXPECT_EQ(stored.text().data(), file.data() + file.find(bytes_of<float>({0.5F, 2})));
}

TEST(Onnx, MutationsAreReadOrRefused) {
  const Files files = {{"m", sample_onnx()}};
  const Model model = decode(onnx_format(), files);
  EXPECT_EQ(values_of(tensor_named(model, "codes")), (Numbers{-2, 6}));
  EXPECT_EQ(values_of(tensor_named(model, "sparse")), (Numbers{0, 0.5, 0, 2}));
  EXPECT_EQ(tensor_named(model, "packed").shape, (Shape{12, 2}));
  EXPECT_GT(count_refused_mutations(onnx_format(), files, 4000), files[0].second.size() / 2);
}

TEST(Xmodel, MutationsAreReadOrRefused) {
  const Files files = {{"m", sample_xmodel()}};
  const Model model = decode(xmodel_format(), files);
  EXPECT_EQ(values_of(tensor_named(model, "w")), (Numbers{0.5, -1}));
  EXPECT_EQ(values_of(tensor_named(model, "codes")), (Numbers{0.5, 1.5}));
  EXPECT_GT(count_refused_mutations(xmodel_format(), files, 4000), files[0].second.size() / 2);
}

TEST(ProtobufFormats, NeitherClaimsTheOther) {
  const std::string vocabulary("\x0A\x0A\x0A\x03<s>\x15\0\0\0\0", 12);  // How a SentencePiece model starts.
  EXPECT_FALSE(onnx_format().recognises(Bytes(sample_xmodel())));
  EXPECT_FALSE(xmodel_format().recognises(Bytes(sample_onnx())));
  EXPECT_FALSE(onnx_format().recognises(Bytes(vocabulary)));
  EXPECT_FALSE(xmodel_format().recognises(Bytes(vocabulary)));
}

}  // namespace
}  // namespace weighbridge::testing
