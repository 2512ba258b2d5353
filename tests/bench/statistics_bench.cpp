// One core's statistics for each type, and for awkward layouts, beside a bare read. WEIGHBRIDGE_SIMD picks the
// instruction set, for the sums of decoded tiles too.
// `of_bare_read` is the share of that speed, in bytes.
#include <chrono>
#include <cstring>
#include <random>

#include <benchmark/benchmark.h>

#include "analysis/channels.h"
#include "analysis/statistics.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::size_t kBytes = 256 << 20;  // Far more than any cache.
constexpr std::size_t kPatternBytes = 1 << 20;

Bytes filled_with(const std::string& pattern) {
  static std::vector<char> memory(kBytes);
  for (std::size_t at = 0; at < kBytes; at += pattern.size())
    std::memcpy(&memory[at], pattern.data(), std::min(pattern.size(), kBytes - at));
  return {memory.data(), memory.size()};
}

// Random bits, with the exponents of floats and scales kept moderate, as those of weights are.
Bytes weights_of(const ElementType& type) {
  std::mt19937 random(1);
  std::string pattern(kPatternBytes / type.block_bytes * type.block_bytes, '\0');
  for (char& byte : pattern) byte = static_cast<char>(random());
  const auto moderate = [](char& top) { top = static_cast<char>((top & 0x81) | 0x3C); };
  for (std::size_t block = 0; block < pattern.size(); block += type.block_bytes) {
    if (type.family == Family::Float && type.bits_per_value() >= 8) moderate(pattern[block + type.block_bytes - 1]);
    if (type.name == "mxfp4") pattern[block] = 120;
    if (type.name == "q8_k" || type.name == "iq1_m") moderate(pattern[block + (type.name == "q8_k" ? 3 : 55)]);
    for (const int half : type.half_fields) {
      if (half >= 0) moderate(pattern[block + half + 1]);
    }
  }
  return filled_with(pattern);
}

// The C library's search for a byte that is not there reads at the full width of the processor.
double bare_bytes_per_second() {
  static const double rate = [] {
    const Bytes zeros = filled_with(std::string(kPatternBytes, '\0'));
    std::chrono::duration<double> best(1e9);
    for (int round = 0; round < 8; ++round) {
      const auto start = std::chrono::steady_clock::now();
      benchmark::DoNotOptimize(std::memchr(zeros.data(), 1, zeros.size()));
      best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
    }
    return kBytes / best.count();
  }();
  return rate;
}

void report(benchmark::State& state, std::uint64_t values, std::uint64_t bytes, double bare) {
  state.counters["values"] =
      benchmark::Counter(static_cast<double>(values), benchmark::Counter::kIsIterationInvariantRate);
  state.counters["bytes"] =
      benchmark::Counter(static_cast<double>(bytes), benchmark::Counter::kIsIterationInvariantRate);
  state.counters["of_bare_read"] =
      benchmark::Counter(static_cast<double>(bytes) / bare, benchmark::Counter::kIsIterationInvariantRate);
}

void measure_type(benchmark::State& state, const ElementType* type) {
  const double bare = bare_bytes_per_second();
  const Bytes bytes = weights_of(*type);
  const std::size_t values = std::min<std::size_t>(kBytes / type->block_bytes * type->block_values, kBytes);
  for (auto _ : state) benchmark::DoNotOptimize(measure(*type, bytes.data(), values));
  report(state, values, type->bytes_for(values), bare);
}

struct Layout {
  const char* name;
  const char* type;
  ViewPtr (*make)(ViewPtr plain);
};

constexpr std::uint64_t kLayoutValues = 9 * 4096 * 1536;

ViewPtr scales(std::uint64_t count) {
  static const std::vector<float> values(kLayoutValues / 3, 0.01F);
  return views::packed(element_type("float32"), {values.data(), values.size() * sizeof(float)}, count, "scales");
}

template <std::uint64_t kColumns, std::size_t kAxis>
ViewPtr scaled(ViewPtr plain) {
  const Shape shape = {kLayoutValues / kColumns, kColumns};
  return views::affine(std::move(plain), views::per_axis(scales(shape[kAxis]), shape, kAxis, "scales"));
}

constexpr Layout kLayouts[] = {
    {"plain", "int8", [](ViewPtr plain) { return plain; }},
    {"one_scale", "int8", [](ViewPtr plain) { return views::fix_point(std::move(plain), 5, "codes"); }},
    {"scale_per_row", "int8", scaled<4096, 0>},
    {"scale_per_row_of_3", "int8", scaled<3, 0>},
    {"scale_per_row_of_9", "int8", scaled<9, 0>},
    {"scale_per_row_of_144", "int8", scaled<144, 0>},
    {"scale_on_last_axis", "int8", scaled<4096, 1>},
    {"scale_on_last_axis_of_3", "int8", scaled<3, 1>},
    {"plain", "int4", [](ViewPtr plain) { return plain; }},
    {"groups_of_32", "int4", scaled<32, 0>},
    {"gptq", "uint4",
     [](ViewPtr plain) {
       const Shape shape = {kLayoutValues / 4096, 4096};
       const ViewPtr cells = views::per_block(scales(kLayoutValues / 128), shape, {128, 1}, "scales");
       return views::affine(views::column_packed(views::storage_of(*plain)->bytes, 4, shape[0], shape[1], "codes"),
                            cells, cells);
     }},
    {"plain", "float32", [](ViewPtr plain) { return plain; }},
    {"far_from_zero", "float32",
     [](ViewPtr plain) {
       return views::affine(std::move(plain), views::constant(1, kLayoutValues), views::constant(9, kLayoutValues));
     }},
    {"subnormal", "float32",
     [](ViewPtr) {
       return views::packed(element_type("float32"),
                            filled_with(std::string(1 << 16, '\1') + std::string("\7\1\0\0\3\2\0\0", 8)), kLayoutValues,
                            "values");
     }},
    {"big_endian", "float32",
     [](ViewPtr plain) {
       return views::packed(element_type("float32"), views::storage_of(*plain)->bytes, kLayoutValues, "values",
                            std::endian::big);
     }},
    {"every_other_column", "float32",
     [](ViewPtr plain) { return views::strided(std::move(plain), 0, {kLayoutValues / 2}, {2}, "values"); }},
    {"transposed_in_order", "float32",
     [](ViewPtr plain) {
       return views::transposed(std::move(plain), {kLayoutValues / 4096, 4096}, {1, 0});
     }},
};

void measure_layout(benchmark::State& state, const Layout& layout) {
  const double bare = bare_bytes_per_second();
  const ElementType& type = element_type(layout.type);
  const ViewPtr view = layout.make(views::packed(type, weights_of(type), kLayoutValues, "values"));
  for (auto _ : state) benchmark::DoNotOptimize(measure_range(*view, 0, view->count));
  report(state, view->count, type.bytes_for(kLayoutValues), bare);
}

void channels_along(benchmark::State& state, std::size_t axis) {
  const double bare = bare_bytes_per_second();
  const ElementType& type = element_type("bfloat16");
  const Array array{views::packed(type, weights_of(type), 8192 * 8192, "values"), {8192, 8192}};
  Job job;
  for (auto _ : state) benchmark::DoNotOptimize(measure_channels(job, array, axis));
  report(state, array.values->count, type.bytes_for(array.values->count), bare);
}

const bool kRegistered = [] {
  const auto add = [](const std::string& name, auto function, auto argument) {
    return benchmark::RegisterBenchmark(name.c_str(), function, argument)->Unit(benchmark::kMillisecond)->MinTime(0.1);
  };
  for (const ElementType& type : kernels<TypeTable>().rows)
    add(fmt::format("statistics/{}/{}", isa_name(active_isa()), type.name), measure_type, &type);
  for (const Layout& layout : kLayouts)
    add(fmt::format("layout/{}/{}", layout.type, layout.name), measure_layout, layout);
  for (const std::size_t axis : {0, 1})
    add(fmt::format("channels/axis_{}", axis), channels_along, axis)->MeasureProcessCPUTime();
  return true;
}();

}  // namespace
}  // namespace weighbridge
