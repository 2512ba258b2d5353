#include "decoders/reading/formats.h"

#include "decoders/numpy/npy.h"
#include "decoders/nvneural/nvneural.h"
#include "decoders/onnx/onnx.h"
#include "decoders/read_model.h"
#include "decoders/safetensors/safetensors.h"
#include "decoders/tflite/tflite.h"
#include "decoders/tosa/tosa.h"
#include "decoders/xmodel/xmodel.h"

namespace weighbridge {
namespace {

// The surest signs first. A safetensors length can look like a pickle or a protobuf, and protobufs have no magic.
constexpr const Format& (*kFormats[])() = {
    npy_format, safetensors_format, tflite_format, tosa_format, nvneural_format, xmodel_format, onnx_format,
};

constexpr Choice kChoices[] = {
    {"model", "The file or subfolder to read, where a folder or archive holds several models"},
    {"include", "NvNeural: the templates to include"},
    {"inline", "NvNeural: inline templates"},
    {"upgrade", "NvNeural: upgrade old layers"},
};

}  // namespace

const Format* format_of(Bytes content) {
  for (const auto format : kFormats) {
    if (format().recognises(content)) return &format();
  }
  return nullptr;
}

std::span<const Choice> read_choices() { return kChoices; }

}  // namespace weighbridge
