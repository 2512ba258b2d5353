#include "server/upload/early_analysis.h"

#include "decoders/gguf/gguf.h"
#include "decoders/safetensors/safetensors.h"
#include "server/system/log.h"
#include "server/upload/window.h"

namespace weighbridge {

constexpr std::uint64_t kStep = 16 << 20;
constexpr std::uint64_t kMaxLag = 256 << 20;  // Still in the page cache, even of a small machine.
// The header is decoded as that of a file this large, so that none of its tensors seems cut short.
constexpr std::uint64_t kAssumedSize = std::uint64_t{1} << 40;
// The header is decoded again with its model, which pays only when there are many times as many bytes to measure.
constexpr std::uint64_t kBytesPerHeaderByte = 16;

EarlyAnalysis::EarlyAnalysis(const File& file, const Limits& limits)
    : file_(file),
      limits_(limits),
      follower_(0, kStep, kMaxLag, [this](std::uint64_t /*from*/, std::uint64_t to) { step(to); }) {}

EarlyAnalysis::~EarlyAnalysis() { job_.cancel(); }

void EarlyAnalysis::step(std::uint64_t arrived) {
  try {
    if (!measurement_ && arrived >= next_attempt_) {
      next_attempt_ = 2 * arrived;
      read_window(file_, 0, kAssumedSize, [&](Bytes file) { read_header(file, arrived); });
    }
    if (!measurement_ || measurement_->position() >= arrived) return;
    read_window(file_, measurement_->position(), arrived, [&](Bytes window) { measurement_->advance(job_, window); });
  } catch (const std::exception& error) {
    log_event(LogLevel::Debug, "no analysis of the upload so far", error.what());
    measurement_.reset();
  }
}

// These decoders read nothing but the header, and the limit on that keeps them within what has arrived.
void EarlyAnalysis::read_header(Bytes file, std::uint64_t arrived) {
  ReadOptions options{limits_};
  options.limits.header_bytes = std::min(limits_.header_bytes, arrived / kBytesPerHeaderByte);
  const Parts parts({{"upload", file, nullptr}});
  for (const Format* format : {&safetensors_format(), &gguf_format()}) {
    if (format->recognises(file)) measurement_.emplace(format->decode({parts.all().front(), parts, options}), file);
  }
}

MeasuredTensors EarlyAnalysis::finish() {
  follower_.finish();
  return measurement_ ? measurement_->finished() : MeasuredTensors();
}

}  // namespace weighbridge
