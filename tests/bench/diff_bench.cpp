// A whole diff of two models in memory: plain against transposed, and named against renamed.
#include <random>

#include <benchmark/benchmark.h>

#include "analysis/diff/diff.h"

namespace weighbridge {
namespace {

struct Models {
  const char* type;
  std::uint64_t tensors;
  std::uint64_t rows;
  std::uint64_t columns;
};

enum class Conversion : std::uint8_t { Plain, Transposed, Renamed };

// Random bits under a moderate exponent. `last_bit` makes the two sides differ as a cast would.
template <class Word>
Model model_of(const Models& models, bool is_transposed, std::string_view prefix, Word last_bit) {
  constexpr int kBelowTopByte = 8 * (sizeof(Word) - 1);
  const std::uint64_t count = models.rows * models.columns;
  std::string bytes(models.tensors * count * sizeof(Word), '\0');
  std::mt19937 random(1);
  for (std::uint64_t i = 0; i < models.tensors * count; ++i) {
    const std::uint64_t within = i % count;
    const std::uint64_t place =
        is_transposed ? i - within + within % models.columns * models.rows + within / models.columns : i;
    const auto word = static_cast<Word>(((random() & ~(0x7FU << kBelowTopByte)) | 0x3CU << kBelowTopByte) ^
                                        (i % 4 == 0 ? last_bit : 0));
    std::memcpy(&bytes[place * sizeof(Word)], &word, sizeof word);
  }
  Model model;
  const Bytes data = model.keep(std::move(bytes));
  const Shape shape = is_transposed ? Shape{models.columns, models.rows} : Shape{models.rows, models.columns};
  for (std::uint64_t n = 0; n < models.tensors; ++n) {
    model.tensors.push_back(stored_tensor(fmt::format("{}.{}.weight", prefix, n), element_type(models.type), shape,
                                          data.from(n * count * sizeof(Word), "a tensor")));
  }
  finish_model(model);
  return model;
}

template <class Word>
void diff_two(benchmark::State& state, Models models, Conversion conversion) {
  const Model a = model_of<Word>(models, false, "layers", 0);
  const Model b = model_of<Word>(models, conversion == Conversion::Transposed,
                                 conversion == Conversion::Renamed ? "blocks" : "layers", 1);
  Job job;
  for (auto _ : state) {
    if (diff::diff_models(job, a, b, {}).pairs.size() != models.tensors) state.SkipWithError("a tensor was not paired");
  }
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(2 * models.tensors * a.tensors.front().bytes));
}

const bool kRegistered = [] {
  const auto add = [](const char* name, auto function, Models models, Conversion conversion) {
    const std::string label =
        fmt::format("diff/{}/{}x{}x{}/{}", models.type, models.tensors, models.rows, models.columns, name);
    benchmark::RegisterBenchmark(label.c_str(), function, models, conversion)
        ->Unit(benchmark::kMillisecond)
        ->MeasureProcessCPUTime();
  };
  for (const auto& [name, conversion] :
       {std::pair("plain", Conversion::Plain), std::pair("transposed", Conversion::Transposed)}) {
    add(name, diff_two<std::uint16_t>, {"bfloat16", 8, 2048, 6144}, conversion);
    add(name, diff_two<std::uint32_t>, {"float32", 4, 2048, 6144}, conversion);
  }
  for (const auto& [name, conversion] :
       {std::pair("named", Conversion::Plain), std::pair("renamed", Conversion::Renamed)}) {
    add(name, diff_two<std::uint32_t>, {"float32", 10'000, 32, 32}, conversion);
  }
  return true;
}();

}  // namespace
}  // namespace weighbridge
