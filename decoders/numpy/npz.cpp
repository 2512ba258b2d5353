#include "decoders/numpy/npz.h"

#include "decoders/archive/archive.h"
#include "decoders/numpy/npy.h"

namespace weighbridge {
namespace {

constexpr std::string_view kExtension = ".npy";

bool recognises(Bytes content) {
  if (content.text().starts_with("PK\5\6")) return true;  // What numpy.savez writes for no arrays.
  bool has_arrays = false;
  const auto is_other = [&](std::string_view name) { return !(has_arrays = name.ends_with(kExtension)); };
  return !zip_has(content, is_other) && has_arrays;
}

Model decode_arrays(std::vector<Part> members, const Limits&) {
  Model model;
  model.format = "npz";
  model.tensors.reserve(members.size());
  for (Part& member : members) {
    if (member.name.ends_with(kExtension)) member.name.resize(member.name.size() - kExtension.size());
    model.tensors.push_back(npy_tensor(std::move(member.name), member.bytes));
  }
  return model;
}

Model decode(const DecodeContext& context) { return decode_members(context, decode_arrays); }

}  // namespace

const Format& npz_format() {
  static constexpr Format kFormat{"npz", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
