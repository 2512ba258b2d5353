// Processor time to measure each scheme on a bfloat16 matrix, alone and with others, and to pack it.
#include <bit>
#include <random>

#include <benchmark/benchmark.h>

#include "analysis/quantize/measure.h"
#include "analysis/quantize/packing.h"
#include "kernels/code_types.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kRows = 1 << 15;
constexpr std::uint64_t kColumns = 2048;

const std::vector<std::string> kSchemes = {
    "int4:group=32", "int8:axis=0", "uint4:group=128", "q4_0",  "q8_0",          "nf4",      "mxfp4", "float16",
    "int8",          "int8:axis=1", "int4:group=9",    "xint8", "float8_e4m3fn", "bfloat16", "int32",
};

const Tensor& matrix() {
  static const std::vector<std::uint16_t> bits = [] {
    constexpr std::size_t kDistinct = 1'000'003;
    std::mt19937 random(1);
    std::normal_distribution<float> weight(0, 0.02F);
    std::vector<std::uint16_t> made(kRows * kColumns);
    for (std::size_t i = 0; i < made.size(); ++i) {
      made[i] = i < kDistinct ? std::bit_cast<std::uint32_t>(weight(random)) >> 16 : made[i - kDistinct];
    }
    return made;
  }();
  static const Tensor tensor =
      stored_tensor("matrix", element_type("bfloat16"), {kRows, kColumns}, {bits.data(), 2 * bits.size()});
  return tensor;
}

void count_values(benchmark::State& state) {
  state.counters["values"] = benchmark::Counter(kRows * kColumns, benchmark::Counter::kIsIterationInvariantRate);
}

void measure_together(benchmark::State& state, const std::vector<std::string>& texts) {
  const Tensor* const tensor = &matrix();
  std::vector<Scheme> schemes;
  for (const std::string& text : texts) schemes.push_back(parse_scheme(text));
  Job job;
  for (auto _ : state) benchmark::DoNotOptimize(measure_schemes(job, {&tensor, 1}, schemes));
  count_values(state);
}

void pack_codes(benchmark::State& state, const std::vector<std::string>& texts) {
  const Tensor& tensor = matrix();
  const Scheme scheme = parse_scheme(texts.front());
  Job job;
  for (auto _ : state) {
    const auto more = encoded(pack_tensor(job, tensor, scheme).arrays.front(), *find_code_type(scheme.code_type));
    while (!more().empty()) {
    }
  }
  count_values(state);
}

const bool kRegistered = [] {
  const auto add = [](const std::string& name, auto function, const std::vector<std::string>& texts) {
    benchmark::RegisterBenchmark(name.c_str(), function, texts)
        ->Unit(benchmark::kMillisecond)
        ->MinTime(0.1)
        ->MeasureProcessCPUTime();
  };
  for (const std::string& scheme : kSchemes) add("quantize/" + scheme, measure_together, {scheme});
  add("quantize/first_eight_together", measure_together, {kSchemes.begin(), kSchemes.begin() + 8});
  for (const char* scheme : {"int4:group=32", "int8:axis=0", "float16"})
    add(std::string("packed/") + scheme, pack_codes, {scheme});
  return true;
}();

}  // namespace
}  // namespace weighbridge
