#include "analysis/file_measurement.h"

#include <algorithm>

#include "analysis/statistics.h"
#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

using Place = MeasuredTensor::Place;

const View::Packed* stored_node(const Tensor& tensor) {
  return tensor.values && tensor.count != 0 ? tensor.values->as<View::Packed>() : nullptr;
}

// Empty unless the tensor's values are bytes of `file` as they are.
std::optional<Place> place_in(Bytes file, const Tensor& tensor) {
  const View::Packed* node = stored_node(tensor);
  if (node == nullptr || node->bytes.data() < file.data() || node->bytes.end() > file.end()) return std::nullopt;
  return Place{static_cast<std::uint64_t>(node->bytes.data() - file.data()), tensor.values->count,
               std::hash<std::string_view>()(node->type->name), node->order};
}

// `files` are in order of their addresses.
std::optional<Moments> look_up(const Tensor& tensor, const std::vector<MeasuredFile>& files) {
  const View::Packed* node = stored_node(tensor);
  if (node == nullptr) return std::nullopt;
  const auto end_of = [](const MeasuredFile& file) { return file.bytes.end(); };
  const auto file = std::ranges::upper_bound(files, node->bytes.data(), {}, end_of);
  const std::optional<Place> place = file != files.end() ? place_in(file->bytes, tensor) : std::nullopt;
  if (!place) return std::nullopt;
  const auto found = std::ranges::lower_bound(*file->tensors, *place, {}, &MeasuredTensor::place);
  return found != file->tensors->end() && found->place == *place ? std::optional(found->moments) : std::nullopt;
}

}  // namespace

FileMeasurement::FileMeasurement(const Model& model, Bytes file) {
  for (const Tensor& tensor : model.tensors) {
    const std::optional<Place> place = tensor.derived_from.empty() ? place_in(file, tensor) : std::nullopt;
    if (place) entries_.push_back({{*place}, stored_node(tensor)->type});
  }
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return entry.tensor.place; });
}

std::uint64_t FileMeasurement::position() const {
  if (next_ == entries_.size()) return UINT64_MAX;
  return entries_[next_].tensor.place.offset + entries_[next_].type->bytes_for(values_done_);
}

// Whole pieces only, merged in order, so that the sums are those of a file that was there all along.
void FileMeasurement::advance(Job& job, Bytes window) {
  std::vector<ViewPtr> pieces;
  std::vector<Moments*> totals;
  for (const std::uint64_t start = position(); next_ < entries_.size();) {
    auto& [tensor, type] = entries_[next_];
    const std::uint64_t count = std::min(kPieceValues, tensor.place.count - values_done_);
    if (!window.holds(position() - start, type->bytes_for(count))) break;
    const Bytes bytes = window.from(position() - start, "a piece");
    pieces.push_back(views::packed(*type, bytes, count, "a piece", tensor.place.order));
    totals.push_back(&tensor.moments);
    values_done_ = (values_done_ + count) % tensor.place.count;
    if (values_done_ == 0) ++next_;
  }
  const std::vector<Moments> moments = measure_views(job, pieces);
  for (std::size_t i = 0; i < pieces.size(); ++i) totals[i]->merge(moments[i]);
}

MeasuredTensors FileMeasurement::finished() const {
  MeasuredTensors tensors;
  tensors.reserve(next_);
  for (std::size_t i = 0; i < next_; ++i) tensors.push_back(entries_[i].tensor);
  return tensors;
}

std::vector<std::optional<Moments>> known_moments(const Model& model, std::vector<MeasuredFile> files) {
  std::ranges::sort(files, {}, [](const MeasuredFile& file) { return file.bytes.data(); });
  std::vector<std::optional<Moments>> known;
  known.reserve(model.tensors.size());
  for (const Tensor& tensor : model.tensors) known.push_back(look_up(tensor, files));
  return known;
}

}  // namespace weighbridge
