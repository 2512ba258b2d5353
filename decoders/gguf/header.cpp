#include "decoders/gguf/header.h"

#include <algorithm>
#include <set>

#include "decoders/error.h"
#include "decoders/reading/budget.h"

namespace weighbridge::gguf {
namespace {

constexpr std::uint64_t kLongestKept = 256;  // Enough for an array with a number for each layer.
constexpr std::uint64_t kFirstShown = 8;
constexpr std::uint64_t kMostValuesKept = 1 << 20;
constexpr std::uint64_t kSmallestKey = 8 + 4 + 1;
constexpr std::uint64_t kSmallestEntry = 8 + 4 + 4 + 8;

enum ValueType : std::uint32_t { U8, I8, U16, I16, U32, I32, F32, Bool, String, Array, U64, I64, F64 };

struct ValueLayout {
  std::string_view name;
  std::uint64_t least_bytes;
};
constexpr ValueLayout kValueLayouts[] = {
    {"uint8", 1}, {"int8", 1},   {"uint16", 2}, {"int16", 2},  {"uint32", 4}, {"int32", 4},   {"float32", 4},
    {"bool", 1},  {"string", 8}, {"array", 12}, {"uint64", 8}, {"int64", 8},  {"float64", 8},
};

class HeaderReader {
 public:
  HeaderReader(Bytes file, const Limits& limits) : file_(file), limits_(limits) {}

  Header read() {
    Header header{};
    take(kMagic.size());
    header.version = version();
    header.order = order_;
    const std::uint64_t tensors = count(kSmallestEntry);
    const std::uint64_t keys = count(kSmallestKey);
    check_tensor_count(tensors, limits_);

    std::set<std::string_view> seen;
    for (std::uint64_t index = 0; index < keys; ++index) {
      place_ = string();
      Value content = value(value_type(), 0);
      if (seen.insert(place_).second) header.metadata.emplace_back(place_, std::move(content));
    }
    header.tensors.reserve(tensors);
    for (std::uint64_t index = 0; index < tensors; ++index) header.tensors.push_back(tensor_entry());
    header.size = position_;
    return header;
  }

 private:
  [[noreturn]] void cut_short(std::uint64_t items, std::uint64_t bytes_each) const {
    fail(Failure::Damaged,
         "the GGUF header is cut short or damaged at '{}': {} bytes or more expected after byte {}, and {} found; "
         "download or copy the file again",
         place_.substr(0, 200), std::min(items, UINT64_MAX / bytes_each) * bytes_each, position_,
         file_.size() - position_);
  }
  Bytes take(std::uint64_t size) {
    if (!file_.holds(position_, size)) cut_short(size, 1);
    if (position_ + size > limits_.header_bytes) {
      fail(Failure::OverLimit, "the GGUF header is over the limit of {} bytes", limits_.header_bytes);
    }
    position_ += size;
    return {file_.data() + position_ - size, size};
  }
  template <class T>
  T number() {
    return take(sizeof(T)).read<T>(0, place_, order_);
  }
  std::string_view string() { return take(number<std::uint64_t>()).text(); }
  std::uint64_t count(std::uint64_t least_bytes_each) {
    const auto items = number<std::uint64_t>();
    if (items > (file_.size() - position_) / least_bytes_each) cut_short(items, least_bytes_each);
    return items;
  }

  // Nothing else tells the byte order.
  std::uint32_t version() {
    const Bytes field = take(4);
    if (field.read<std::uint16_t>(0, place_) == 0) order_ = std::endian::big;
    const auto version = field.read<std::uint32_t>(0, place_, order_);
    if (version != 2 && version != 3) {
      fail(Failure::UnknownFormat, "this is GGUF version {}, and only 2 and 3 are read. Convert the model again",
           version);
    }
    return version;
  }

  ValueType value_type() {
    const auto type = number<std::uint32_t>();
    if (type > F64) fail(Failure::Damaged, "the GGUF key '{}' has the unknown value type {}", place_, type);
    return static_cast<ValueType>(type);
  }

  Value value(ValueType type, std::uint64_t depth) {
    if (++values_kept_ > kMostValuesKept) {
      fail(Failure::OverLimit, "the GGUF metadata has more than the limit of {} values", kMostValuesKept);
    }
    switch (type) {
      case U8: return number<std::uint8_t>();
      case I8: return number<std::int8_t>();
      case U16: return number<std::uint16_t>();
      case I16: return number<std::int16_t>();
      case U32: return number<std::uint32_t>();
      case I32: return number<std::int32_t>();
      case U64: return number<std::uint64_t>();
      case I64: return number<std::int64_t>();
      case F32: return number<float>();
      case F64: return number<double>();
      case Bool: return number<std::uint8_t>() != 0;
      case String: return string();
      case Array: break;
    }
    return array(depth + 1);
  }

  std::pair<ValueType, std::uint64_t> array_head(std::uint64_t depth) {
    if (depth > limits_.nesting) {
      fail(Failure::OverLimit, "the GGUF key '{}' nests arrays deeper than the limit of {}", place_, limits_.nesting);
    }
    const ValueType type = value_type();
    return {type, count(kValueLayouts[type].least_bytes)};
  }

  Value array(std::uint64_t depth) {
    const auto [type, size] = array_head(depth);
    Value::List items(size <= kLongestKept ? size : kFirstShown);
    for (Value& item : items) item = value(type, depth);
    if (items.size() == size) return items;
    skip(type, size - items.size(), depth);
    return Value::Map{{"type", kValueLayouts[type].name}, {"count", size}, {"first", std::move(items)}};
  }

  void skip(ValueType type, std::uint64_t items, std::uint64_t depth) {
    if (type == String) {
      for (; items > 0; --items) string();
    } else if (type == Array) {
      for (; items > 0; --items) {
        const auto [inner, size] = array_head(depth + 1);
        skip(inner, size, depth + 1);
      }
    } else {
      take(items * kValueLayouts[type].least_bytes);
    }
  }

  TensorEntry tensor_entry() {
    place_ = string();
    const auto rank = number<std::uint32_t>();
    if (rank > kMaxRank) fail(Failure::Damaged, "tensor '{}' has {} dimensions, which cannot be right", place_, rank);
    Shape shape(rank);
    for (auto size = shape.rbegin(); size != shape.rend(); ++size) *size = number<std::uint64_t>();
    return {place_, std::move(shape), number<std::uint32_t>(), number<std::uint64_t>()};
  }

  Bytes file_;
  const Limits& limits_;
  std::uint64_t position_ = 0;
  std::endian order_ = std::endian::little;
  std::string_view place_ = "its start";  // The last key or tensor, for errors.
  std::uint64_t values_kept_ = 0;
};

}  // namespace

Header read_header(Bytes file, const Limits& limits) { return HeaderReader(file, limits).read(); }

}  // namespace weighbridge::gguf
