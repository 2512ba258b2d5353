#include "analysis/quantize/packing.h"

#include "analysis/quantize/measure.h"
#include "kernels/dispatch.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kRunValues = 1 << 17;

enum class Wanted : std::uint8_t { Codes, Scales, Terms };

template <class T>
class Collector final : public SweepSink<T> {
 public:
  Collector(const Quantizer& quantizer, Wanted wanted, std::vector<double>& out)
      : quantizer_(quantizer), wanted_(wanted), out_(out) {}

  void take_values(std::size_t /*trial*/, std::uint64_t /*position*/, std::span<const T> values,
                   CellFactors<T> cells) override {
    if (wanted_ != Wanted::Codes) return;
    alignas(64) T codes[kTileValues];
    alignas(64) T reals[kTileValues];
    kernels<RoundingKernels<T>>().round(quantizer_, values.data(), values.size(), cells, codes, reals);
    out_.insert(out_.end(), codes, codes + values.size());
  }

  void take_cells(std::size_t /*trial*/, std::span<const T> scales, std::span<const T> terms) override {
    if (wanted_ == Wanted::Codes) return;
    const std::span<const T> factors = wanted_ == Wanted::Scales ? scales : terms;
    out_.insert(out_.end(), factors.begin(), factors.end());
  }

 private:
  const Quantizer& quantizer_;
  Wanted wanted_;
  std::vector<double>& out_;
};

struct Source {
  ViewPtr values;
  Trial trial;
  TensorRanges ranges;

  // Reads on from `position`, and returns whether there is more.
  template <class T>
  bool read(Wanted wanted, std::uint64_t& position, std::vector<double>& out) const {
    const Grouping& grouping = trial.grouping;
    if (grouping.count == 0) return false;
    Collector<T> collector(trial.quantizer, wanted, out);
    if (wanted != Wanted::Codes && grouping.needs_range_pass()) {
      const std::vector<T> factors = factors_of<T>(trial.quantizer, *ranges.find(grouping));
      collector.take_cells(0, std::span(factors).first(grouping.cells()), std::span(factors).last(grouping.cells()));
      return false;
    }
    // Each sweep works out the known scales again, so it is made long enough to repay that.
    const std::uint64_t end = std::min(grouping.count, position + std::max(kRunValues, ranges.cells()));
    sweep<T>(*values, ranges, {&trial, 1}, position, end, collector);
    position = end;
    return end < grouping.count;
  }
};

std::function<bool(std::vector<double>&)> reader_of(std::shared_ptr<const Source> source, Wanted wanted) {
  return [source = std::move(source), wanted, position = std::uint64_t{0}](std::vector<double>& out) mutable {
    return needs_doubles(*source->values, source->trial.quantizer) ? source->read<double>(wanted, position, out)
                                                                   : source->read<float>(wanted, position, out);
  };
}

Shape shape_of_cells(const Tensor& tensor, const Scheme& scheme, const Grouping& grouping) {
  if (tensor.count == 0 || !scheme.groups_rows_of(tensor.shape)) return {grouping.cells()};
  Shape shape = tensor.shape;
  shape.back() = grouping.cells() / (tensor.count / shape.back());
  return shape;
}

}  // namespace

PackedTensor pack_tensor(Job& job, const Tensor& tensor, const Scheme& scheme) {
  job.plan(tensor.count);
  Trial trial{scheme.quantizer, scheme.grouping(tensor.shape, tensor.count)};
  if (scheme.finds_fix_point) {
    const Tensor* const only = &tensor;
    trial.quantizer.fix_point = measure_schemes(job, {&only, 1}, {&scheme, 1})[0][0].fix_point;
  }
  const auto source = std::make_shared<Source>(Source{tensor.values, trial, TensorRanges(*tensor.values)});
  if (trial.grouping.needs_range_pass()) source->ranges.add(trial.grouping, tensor.name);
  find_ranges(job, {&source->ranges, 1});

  PackedTensor packed;
  packed.arrays.push_back({"codes", scheme.code_type, tensor.shape, reader_of(source, Wanted::Codes)});
  const Shape cells = shape_of_cells(tensor, scheme, trial.grouping);
  if (trial.quantizer.has_cells()) {
    packed.arrays.push_back({"scales", std::string(scheme.scale_type()), cells, reader_of(source, Wanted::Scales)});
  }
  if (scheme.has_zero_points()) {
    packed.arrays.push_back({"zero_points", scheme.code_type, cells, reader_of(source, Wanted::Terms)});
  }
  const Rule rule = trial.quantizer.rule;
  if (rule == Rule::FixPoint) packed.constants.emplace_back("fix_point", trial.quantizer.fix_point);
  if (rule == Rule::Q4_0) packed.constants.emplace_back("zero_point", 8);
  if (rule == Rule::Nf4) packed.constants.emplace_back("codebook", Value::list_of(kNf4Levels));
  return packed;
}

std::function<std::string()> encoded(PackedArray array, const ElementType& type) {
  return [read = std::move(array.read), &type, numbers = std::vector<double>(), has_more = true]() mutable {
    while (has_more && numbers.size() < kRunValues) has_more = read(numbers);
    // Only the last byte of all may be partly filled.
    const std::size_t count = has_more ? numbers.size() / 8 * 8 : numbers.size();
    std::string bytes(type.bytes_for(count), '\0');
    type.encode(numbers.data(), count, reinterpret_cast<std::byte*>(bytes.data()));
    numbers.erase(numbers.begin(), numbers.begin() + static_cast<std::ptrdiff_t>(count));
    return bytes;
  };
}

}  // namespace weighbridge
