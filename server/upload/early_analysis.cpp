#include "server/upload/early_analysis.h"

#include <fcntl.h>

#include "decoders/read_model.h"
#include "server/system/log.h"

namespace weighbridge {

constexpr std::uint64_t kStep = 16 << 20;
constexpr std::uint64_t kMaxLag = 256 << 20;  // Still in the page cache, even of a small machine.
constexpr std::uint64_t kNever = UINT64_MAX;

bool EarlyAnalysis::is_worthwhile(std::string_view first_bytes, std::uint64_t size) {
  const bool is_safetensors = first_bytes.size() > 8 && first_bytes[8] == '{';
  return size >= 2 * kStep && (is_safetensors || first_bytes.starts_with("GGUF"));
}

EarlyAnalysis::EarlyAnalysis(const std::string& path, std::string name, std::uint64_t size, ReadOptions options)
    : file_(path, O_RDONLY),
      name_(std::move(name)),
      size_(size),
      options_(std::move(options)),
      follower_(0, kStep, kMaxLag, [this](std::uint64_t /*from*/, std::uint64_t to) { step(to); }) {}

EarlyAnalysis::~EarlyAnalysis() { job_.cancel(); }

void EarlyAnalysis::step(std::uint64_t arrived) {
  try {
    if (arrived >= next_attempt_ && arrived < size_) try_decoding(arrived);
    if (measurement_) measurement_->advance(job_, {result_->backing->parts().all().front().bytes.data(), arrived});
  } catch (const std::exception& error) {
    log_event(LogLevel::Debug, "no analysis during the upload", error.what());
    measurement_.reset();
    next_attempt_ = kNever;
  }
}

void EarlyAnalysis::try_decoding(std::uint64_t arrived) {
  const auto mapping = std::make_shared<Mapping>(size_);
  mapping->show(file_, 0, arrived);
  const auto backing = std::make_shared<Backing>(Backing::Kind::Stored);
  backing->watch(Parts({{name_, mapping->bytes(), mapping}}));
  Model model;
  try {
    model = read_model(backing->parts(), options_);
  } catch (const Error&) {
    if (!mapping->zeros_were_read(arrived)) throw;
  }
  if (mapping->zeros_were_read(arrived)) {
    next_attempt_ = arrived > options_.limits.header_bytes ? kNever : 2 * arrived;
    return;
  }
  mapping->show(file_, 0, size_);
  result_ = {std::move(model), backing, std::nullopt};
  measurement_.emplace(result_->model);
  next_attempt_ = kNever;
}

std::optional<EarlyAnalysis::Result> EarlyAnalysis::finish(Job& job, const Manifest& arrived) {
  if (arrived.files.size() != 1 || arrived.bytes() != size_ || arrived.choices != options_.choices) return std::nullopt;
  follower_.finish();
  if (!measurement_) return std::nullopt;
  result_->measured = measurement_->finish(job);
  measurement_.reset();
  if (!result_->backing->is_sound()) return std::nullopt;
  log_event(LogLevel::Debug, "analysed during the upload", name_);
  return std::move(result_);
}

}  // namespace weighbridge
