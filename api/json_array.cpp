#include "api/json_array.h"

#include <algorithm>

#include "analysis/task_graph.h"

namespace weighbridge {
namespace {

constexpr std::uint64_t kValuesPerItem = 4096;  // An item takes about as long as reading this many.
constexpr std::uint64_t kItemsPerPiece = 256;
constexpr std::uint64_t kMostReserved = 256 << 20;

}  // namespace

void write_array(JsonWriter& json, Job& job, std::size_t count,
                 const std::function<void(JsonWriter& json, std::size_t index)>& write_item) {
  const auto write_items = [&](JsonWriter& to, std::size_t first, std::size_t items) {
    to.begin_array();
    for (std::size_t index = first; index < first + items; ++index) write_item(to, index);
    to.end_array();
  };
  if (count <= 4 * kItemsPerPiece) return write_items(json, 0, count);

  const auto print = [&](const Piece& piece) {
    JsonWriter part;
    write_items(part, piece.first / kValuesPerItem, piece.count / kValuesPerItem);
    return part.take();
  };
  const auto append = [&](const Piece& piece, std::string_view array) {
    // Room that stays unused is never touched, whereas growing would copy everything to fresh pages.
    if (piece.first == 0) json.reserve(std::min(kMostReserved, count * array.size() / kItemsPerPiece * 5 / 4));
    json.raw(array.substr(1, array.size() - 2));
  };
  const Extent extent{count * kValuesPerItem, kItemsPerPiece * kValuesPerItem};
  json.begin_array();
  reduce_pieces(job, std::span(&extent, 1), print, append);
  json.end_array();
}

}  // namespace weighbridge
