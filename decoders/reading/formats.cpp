#include "decoders/reading/formats.h"

#include "decoders/archive/archive.h"
#include "decoders/gguf/gguf.h"
#include "decoders/numpy/npy.h"
#include "decoders/numpy/npz.h"
#include "decoders/nvneural/nvneural.h"
#include "decoders/onnx/onnx.h"
#include "decoders/pytorch/pytorch.h"
#include "decoders/read_model.h"
#include "decoders/reading/checkpoint_shards.h"
#include "decoders/safetensors/safetensors.h"
#include "decoders/tflite/tflite.h"
#include "decoders/tosa/tosa.h"
#include "decoders/xmodel/xmodel.h"

namespace weighbridge {
namespace {

// The order matters: a safetensors length can look like any short magic number, a tar starts with a file's name, some
// formats are zips, and protobufs have no magic at all.
constexpr const Format& (*kFormats[])() = {
    npy_format,    safetensors_format, pytorch_format, npz_format,      archive_format, gguf_format,
    tflite_format, shard_index_format, tosa_format,    nvneural_format, xmodel_format,  onnx_format,
};

constexpr Choice kChoices[] = {
    {"model", "The file or subfolder to read, where a folder or archive holds several models"},
    {"include", "NvNeural: folders to search for templates, separated by commas"},
    {"inline", "NvNeural: false keeps each template instance as one layer"},
    {"upgrade", "NvNeural: false leaves an old version as it is written"},
};

}  // namespace

const Format* format_of(Bytes content) {
  for (const auto format : kFormats) {
    if (format().recognises(content)) return &format();
  }
  return nullptr;
}

const Format& archive_format() {
  static constexpr Format kFormat{"archive", is_archive, nullptr};
  return kFormat;
}

std::span<const Choice> read_choices() { return kChoices; }

}  // namespace weighbridge
