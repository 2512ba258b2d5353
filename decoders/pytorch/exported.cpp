#include "decoders/pytorch/exported.h"

#include <algorithm>

#include "decoders/json.h"
#include "decoders/reading/budget.h"

namespace weighbridge::pytorch {
namespace {

constexpr std::int64_t kStridedLayout = 7;
constexpr std::size_t kLongestListName = 256;  // Each tensor's name may repeat it.

// A list is named folder + program + ending, and its tensors' storages lie beside it.
struct List {
  std::string_view folder;
  std::string_view ending;
};
constexpr List kLists[] = {{"data/weights/", "_weights_config.json"}, {"data/constants/", "_constants_config.json"}};

const List* list_named(std::string_view record) {
  const List* list = std::ranges::find_if(
      kLists, [&](const List& row) { return record.starts_with(row.folder) && record.ends_with(row.ending); });
  return list == std::end(kLists) || record.size() > kLongestListName ? nullptr : list;
}

std::uint64_t count_in(const Value& symbol, std::string_view name) {
  const std::int64_t count = symbol["as_int"].integer().value_or(-1);
  if (count < 0) fail(Failure::Damaged, "the exported tensor '{}' has no fixed size, stride or offset", name);
  return count;
}

Shape counts_in(const Value& symbols, std::string_view name) {
  if (symbols.list() == nullptr) fail(Failure::Damaged, "the exported tensor '{}' has no sizes or strides", name);
  Shape counts;
  for (const Value& symbol : *symbols.list()) counts.push_back(count_in(symbol, name));
  return counts;
}

Tensor exported_tensor(const std::string& name, const Value& entry, const Storages& storages) {
  const Value& meta = entry["tensor_meta"];
  const Layout layout{count_in(meta["storage_offset"], name), counts_in(meta["sizes"], name),
                      counts_in(meta["strides"], name)};
  const Dtype* dtype = exported_dtype(meta["dtype"].integer().value_or(0));
  const auto unavailable = [&](std::string reason) {
    return tensor_without_values(name, std::string(dtype != nullptr ? dtype->name : "unknown"), layout.shape, 0,
                                 std::move(reason));
  };
  if (dtype == nullptr) return unavailable("its type is not one that Weighbridge knows");
  if (entry["use_pickle"].flag() == true || meta["layout"].integer() != kStridedLayout) {
    return unavailable("it is sparse or of a subclass of Tensor; save the program's state_dict with torch.save");
  }
  const auto stored = storages.find(to_text(entry["path_name"]));
  if (!stored || (stored->empty() && element_count(layout.shape, name) > 0)) {
    return unavailable("the archive does not hold its data");
  }
  return tensor_in(*stored, storages.order, name, *dtype, layout);
}

}  // namespace

bool is_export_list(std::string_view record) { return list_named(record) != nullptr; }

Model read_exported(const Records& records, const Limits& limits) {
  Model model{.version = "export"};
  for (const std::string_view record : records.names()) {
    const List* list = list_named(record);
    if (list == nullptr) continue;
    const std::string_view text = records.find(record)->text();
    if (text.size() > limits.header_bytes) {
      fail(Failure::OverLimit, "'{}' is over the limit of {} bytes", record, limits.header_bytes);
    }
    const Value listed = parse_json(text, record);
    if (listed["config"].map() == nullptr) fail(Failure::Damaged, "'{}' has no \"config\"; export it again", record);
    std::string_view program = record.substr(list->folder.size());
    program.remove_suffix(list->ending.size());
    const Storages storages = records.storages(std::string(list->folder));
    for (const auto& [name, entry] : *listed["config"].map()) {
      if (entry["tensor_meta"].is_null()) continue;  // An object of a custom class.
      check_tensor_count(model.tensors.size() + 1, limits);
      model.tensors.push_back(
          exported_tensor(program == "model" ? name : fmt::format("{}.{}", program, name), entry, storages));
    }
  }
  return model;
}

}  // namespace weighbridge::pytorch
