#include "decoders/reading/foreign.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/json.h"
#include "decoders/reading/formats.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kHeadBytes = 4096;

enum class Where : std::uint8_t {
  Start,
  Identifier,  // Bytes 4 to 7, where a flatbuffer has its own.
  Text,        // The start, in any letter case and after white space.
  Head,        // Anywhere in the first bytes.
  NameEnd,     // Only for formats that have no mark in their content.
};

struct Sign {
  Where where;
  std::string_view mark;
  std::string_view what;
  bool is_model = true;
};

constexpr std::string_view kWebPage =
    "an HTML page, not a model: the download probably saved a login, error or preview page. Fetch the file's raw "
    "address (on Hugging Face, /resolve/ in place of /blob/)";
constexpr std::string_view kCoreMl =
    "a Core ML model, which Weighbridge does not read. Give it the model that this was converted from";
constexpr std::string_view kTensorRt =
    "a TensorRT engine, whose weights are in a private layout. Give Weighbridge the ONNX model that it was built from";
constexpr std::string_view kTensorFlow =
    "a TensorFlow graph, SavedModel or checkpoint, which Weighbridge does not read. Convert it to TFLite or ONNX";
constexpr std::string_view kOldGgml = "a GGML file from before GGUF. Convert it to GGUF with llama.cpp";
constexpr std::string_view kPickle =
    "a Python pickle, but not a PyTorch checkpoint. Save its arrays with torch.save, numpy.savez or safetensors";
constexpr std::string_view kOtherArchive =
    "an archive of a kind that is not read. Unpack it, or use zip, tar or tar.gz";

// The first that matches decides.
constexpr Sign kSigns[] = {
    {Where::Text, "version https://git-lfs.",
     "a Git LFS pointer, not the model itself. Run `git lfs pull` in its repository, or download the file directly"},
    {Where::Text, "/annex/objects/", "a git-annex pointer, not the model itself. Run `git annex get` on it"},
    {Where::Text, "<!doctype html", kWebPage, false},
    {Where::Text, "<html", kWebPage, false},
    {Where::Text, "<head", kWebPage, false},
    {Where::Start, "\x89HDF\r\n\x1a\n",
     "a Keras or other HDF5 file, which Weighbridge does not read. Export the model to TFLite, ONNX or safetensors"},
    {Where::Start, "ftrt", kTensorRt},
    {Where::Start, "ptrt", kTensorRt},
    {Where::Start, "lmgg", kOldGgml},
    {Where::Start, "fmgg", kOldGgml},
    {Where::Start, "tjgg", kOldGgml},
    {Where::Start, "7767517", "an ncnn model, which Weighbridge does not read. Give it the ONNX or PyTorch original"},
    {Where::Start, "RKNN", "an RKNN model, which Weighbridge does not read. Give it the ONNX or PyTorch original"},
    {Where::Identifier, "ET12", "an ExecuTorch program, which Weighbridge does not read. Give it the PyTorch original"},
    {Where::Identifier, "ORTM",
     "an ONNX Runtime .ort model, which Weighbridge does not read. Give it the .onnx original"},
    {Where::Start, "\x80\x02", kPickle, false},
    {Where::Start, "\x80\x03", kPickle, false},
    {Where::Start, "\x80\x04", kPickle, false},
    {Where::Start, "\x80\x05", kPickle, false},
    {Where::Start, "7z\xbc\xaf\x27\x1c", kOtherArchive, false},
    {Where::Start, "Rar!", kOtherArchive, false},
    {Where::Start, "\x89PNG", "a PNG picture, not a model", false},
    {Where::Start, "\xff\xd8\xff", "a JPEG picture, not a model", false},
    {Where::Start, "%PDF", "a PDF document, not a model", false},
    {Where::Start, "\177ELF", "a compiled program or library, not a model", false},
    {Where::Start, "\0\5\x16\7"sv, "macOS's record of another file's attributes. Use the file without the ._", false},
    {Where::Head, "com.github.apple.coremltools", kCoreMl},
    {Where::Head, "<net name=", "an OpenVINO model, which Weighbridge does not read. Give it the ONNX original"},
    {Where::Head, "<html", kWebPage, false},
    {Where::NameEnd, ".mlmodel", kCoreMl},
    {Where::NameEnd, "coremldata.bin", kCoreMl},
    {Where::NameEnd, ".engine", kTensorRt},
    {Where::NameEnd, ".plan", kTensorRt},
    {Where::NameEnd, ".trt", kTensorRt},
    {Where::NameEnd, ".pb", kTensorFlow},
    {Where::NameEnd, ".data-00000-of-00001", kTensorFlow},
    {Where::NameEnd, ".msgpack", "a Flax checkpoint, which Weighbridge does not read. Save it as safetensors"},
    {Where::NameEnd, ".caffemodel", "a Caffe model, which Weighbridge does not read. Convert it to ONNX"},
    {Where::NameEnd, ".pdmodel", "a PaddlePaddle model, which Weighbridge does not read. Convert it to ONNX"},
    {Where::Text, "{", "JSON that describes no model. If it belongs to one, give the whole folder", false},
};

constexpr std::string_view kModelExtensions[] = {
    ".safetensors", ".gguf", ".onnx", ".pt", ".pth", ".ckpt", "model.bin", ".tflite", ".circle", ".tosa", ".xmodel",
};

const Sign* sign_of(const Part& part) {
  const std::string_view head = part.bytes.text().substr(0, kHeadBytes);
  std::string text = lower_case(without_byte_order_mark(head));
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  const std::string name = lower_case(part.name);
  const Sign* sign = std::ranges::find_if(kSigns, [&](const Sign& candidate) {
    switch (candidate.where) {
      case Where::Start: return head.starts_with(candidate.mark);
      case Where::Identifier: return head.size() >= 8 && head.substr(4, 4) == candidate.mark;
      case Where::Text: return text.starts_with(candidate.mark);
      case Where::Head: return text.find(candidate.mark) != std::string::npos;
      case Where::NameEnd: return name.ends_with(candidate.mark);
    }
    return false;
  });
  return sign == std::end(kSigns) ? nullptr : sign;
}

}  // namespace

bool stands_for_a_model(const Part& part) {
  if (format_of(part.bytes) != nullptr) return false;
  const Sign* sign = sign_of(part);
  if (sign != nullptr && sign->is_model) return true;
  const std::string name = lower_case(part.name);
  return std::ranges::any_of(kModelExtensions, [&](std::string_view extension) { return name.ends_with(extension); });
}

void refuse_foreign(const Part& part) {
  if (part.bytes.empty()) {
    fail(Failure::UnknownFormat, "'{}' is empty (0 bytes). Download or copy the model again", part.name);
  }
  if (const Sign* sign = sign_of(part)) fail(Failure::UnknownFormat, "'{}' is {}", part.name, sign->what);
  std::string start;
  for (const char byte : part.bytes.text().substr(0, 8))
    start += fmt::format(" {:02x}", static_cast<std::uint8_t>(byte));
  fail(Failure::UnknownFormat, "'{}' ({} bytes, starting{}) is not in a known format. Weighbridge reads {}", part.name,
       part.bytes.size(), start, kFormatsRead);
}

}  // namespace weighbridge
