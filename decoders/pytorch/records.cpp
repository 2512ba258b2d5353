#include "decoders/pytorch/records.h"

namespace weighbridge::pytorch {

Records::Records(const std::vector<Part>& members, std::string_view root) {
  by_name_.reserve(members.size());
  for (const Part& member : members) {
    if (!member.name.starts_with(root)) continue;
    by_name_.add(names_.emplace_back(std::string_view(member.name).substr(root.size())), member.bytes);
    bytes_ += member.bytes.size();
  }
}

std::optional<Bytes> Records::find(std::string_view name) const {
  const Bytes* found = by_name_.find(name, guess_);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

Storages Records::storages(std::string folder, std::string_view extension) const {
  const bool is_big_endian = find("byteorder").value_or(Bytes()).text() == "big";
  return {[this, folder = std::move(folder), extension](std::string_view key) {
            return find(std::string(folder).append(key).append(extension));
          },
          is_big_endian ? std::endian::big : std::endian::little, bytes_};
}

}  // namespace weighbridge::pytorch
