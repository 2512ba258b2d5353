#pragma once

#include "decoders/packed/checkpoint.h"

// Each finds the weights of one family of packings, and hands them to Checkpoint::derive.
namespace weighbridge::packed {

void derive_own_layout(Checkpoint& checkpoint);  // What /packed writes.
void derive_gptq_and_awq(Checkpoint& checkpoint);
void derive_bitsandbytes(Checkpoint& checkpoint);
void derive_compressed_tensors(Checkpoint& checkpoint);
void derive_mxfp4(Checkpoint& checkpoint);
void derive_nvfp4(Checkpoint& checkpoint);
void derive_nvfp4_factors(Checkpoint& checkpoint);  // GGUF.
void derive_scaled(Checkpoint& checkpoint);         // fp8 or int8 beside a scale.

}  // namespace weighbridge::packed
