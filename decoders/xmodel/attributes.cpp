#include <algorithm>
#include <array>

#include "decoders/protobuf/fields.h"
#include "decoders/xmodel/messages.h"

namespace weighbridge::xmodel {
namespace {

using protobuf::Field;
using protobuf::Fields;

constexpr std::string_view kWhat = "an xmodel attribute";

enum class Element : std::uint8_t { Bool, Int32, Uint32, Int64, Uint64, Float, Double, Text, Bytes };
enum class Form : std::uint8_t { Single, List, Map, MapOfLists };

struct Kind {
  Form form;
  Element element;
};

// The members of AttrValue's oneof, by field number. All but the plain scalars wrap their value in a field 1.
constexpr std::uint32_t kFirstKind = 4;
constexpr std::uint32_t kBytesKind = 12;
constexpr std::uint32_t kByteMapKind = 27;
constexpr auto kKinds = [] {
  using enum Element;
  std::array<Kind, 29> kinds{};
  auto* next = kinds.begin();
  for (const Form form : {Form::Single, Form::List}) {
    for (const Element element : {Bool, Int32, Uint32, Int64, Uint64, Float, Double, Text, Bytes}) {
      *next++ = {form, element};
    }
  }
  for (const Element element : {Int32, Uint32, Int64, Uint64, Text, Bytes}) *next++ = {Form::Map, element};
  for (const Element element : {Int32, Uint32, Int64, Uint64, Text}) *next++ = {Form::MapOfLists, element};
  return kinds;
}();

Bytes unwrapped(Bytes wrapper) { return protobuf::bytes_field(wrapper, 1, kWhat); }

Value single(const Field& field, Element element) {
  switch (element) {
    case Element::Bool: return field.integer() != 0;
    case Element::Int32: return field.int32();
    case Element::Uint32: return static_cast<std::uint32_t>(field.integer());
    case Element::Int64: return field.integer();
    case Element::Uint64: return static_cast<std::uint64_t>(field.integer());
    case Element::Float: return field.float32();
    case Element::Double: return field.float64();
    case Element::Text: return protobuf::shown_text(field.text());
    case Element::Bytes: return protobuf::shown_bytes(unwrapped(field.bytes()).size());
  }
  return {};
}

Value list(Bytes wrapper, Element element) {
  protobuf::ShownList items;
  for (const Field& field : Fields(wrapper, kWhat)) {
    if (field.number != 1) continue;
    switch (element) {
      case Element::Bool: items.add_numbers<std::uint8_t, bool>(field); break;
      case Element::Int32: items.add_numbers<std::int32_t>(field); break;
      case Element::Uint32: items.add_numbers<std::uint32_t>(field); break;
      case Element::Int64: items.add_numbers<std::int64_t>(field); break;
      case Element::Uint64: items.add_numbers<std::uint64_t>(field); break;
      case Element::Float: items.add_numbers<float>(field); break;
      case Element::Double: items.add_numbers<double>(field); break;
      default: items.add(single(field, element));
    }
  }
  return items.take();
}

// Protobuf writes maps in no fixed order.
Value::Map sorted(Value::Map map) {
  std::stable_sort(map.begin(), map.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  return map;
}

Value map(Bytes wrapper, Kind kind) {
  const bool of_numbers = kind.form == Form::Map && kind.element < Element::Text;
  Value::Map entries;
  for (const Field& entry : Fields(wrapper, kWhat)) {
    if (entry.number != 1) continue;
    std::string_view key;
    Field value{.wire = of_numbers ? protobuf::Wire::Varint : protobuf::Wire::Delimited};
    for (const Field& field : Fields(entry.bytes(), kWhat)) {
      if (field.number == 1) key = field.text();
      if (field.number == 2) value = field;
    }
    entries.emplace_back(key, kind.form == Form::Map ? single(value, kind.element) : list(value.bytes(), kind.element));
  }
  return sorted(std::move(entries));
}

}  // namespace

Value attribute_value(Bytes message) {
  Value value;
  for (const Field& field : Fields(message, kWhat)) {
    if (field.number < kFirstKind || field.number - kFirstKind >= kKinds.size()) continue;
    const Kind kind = kKinds[field.number - kFirstKind];
    value = kind.form == Form::Single ? single(field, kind.element)
            : kind.form == Form::List ? list(field.bytes(), kind.element)
                                      : map(field.bytes(), kind);
  }
  return value;
}

Bytes attribute_bytes(Bytes message) { return unwrapped(protobuf::bytes_field(message, kBytesKind, kWhat)); }

std::unordered_map<std::string_view, Bytes> attribute_byte_map(Bytes message) {
  std::unordered_map<std::string_view, Bytes> blocks;
  for (const Field& entry : Fields(protobuf::bytes_field(message, kByteMapKind, kWhat), kWhat)) {
    if (entry.number != 1) continue;
    blocks[unwrapped(entry.bytes()).text()] = unwrapped(protobuf::bytes_field(entry.bytes(), 2, kWhat));
  }
  return blocks;
}

void Attributes::add(Bytes entry) {
  entries_.emplace_back(unwrapped(entry).text(), protobuf::bytes_field(entry, 2, kWhat));
}

Bytes Attributes::raw(std::string_view name) const {
  const auto last = std::find_if(entries_.rbegin(), entries_.rend(), [&](const auto& e) { return e.first == name; });
  return last == entries_.rend() ? Bytes() : last->second;
}

Value Attributes::operator[](std::string_view name) const { return attribute_value(raw(name)); }

Value::Map Attributes::all() const {
  Value::Map map;
  for (const auto& [name, message] : entries_) map.emplace_back(name, attribute_value(message));
  return sorted(std::move(map));
}

}  // namespace weighbridge::xmodel
