#include "decoders/packed/packed.h"

#include "decoders/error.h"
#include "decoders/packed/detectors.h"

namespace weighbridge {
namespace {

constexpr std::size_t kMostSettings = 1024;  // They are searched for each weight.

// The first to derive a weight from some codes keeps them, so the more particular packings come first.
constexpr void (*kDetectors[])(packed::Checkpoint&) = {
    packed::derive_own_layout,   packed::derive_gptq_and_awq,
    packed::derive_bitsandbytes, packed::derive_compressed_tensors,
    packed::derive_mxfp4,        packed::derive_nvfp4,
    packed::derive_scaled,
};

}  // namespace

void derive_packed_weights(Model& model, const Value& settings) {
  if (settings.map() != nullptr && settings.map()->size() > kMostSettings) {
    fail(Failure::OverLimit, "quantization_config has more than the limit of {} keys", kMostSettings);
  }
  packed::Checkpoint checkpoint(model, settings);
  for (const auto detector : kDetectors) detector(checkpoint);
  checkpoint.finish();
}

void derive_gguf_factors(Model& model) {
  const Value no_settings;
  packed::Checkpoint checkpoint(model, no_settings);
  packed::derive_nvfp4_factors(checkpoint);
  checkpoint.finish();
}

}  // namespace weighbridge
