#include "decoders/flatbuffers/flex_buffer.h"

#include <flatbuffers/flexbuffers.h>

namespace weighbridge::flat {
namespace {

constexpr std::uint64_t kMaxBytes = 64 << 10;
constexpr int kMaxDepth = 16;

// Offsets can be shared or form a cycle, so both the depth and the total that is copied are bounded.
class Reader {
 public:
  explicit Reader(std::uint64_t allowance) : allowance_(allowance) {}

  bool sound() const { return sound_ && spent_ <= allowance_; }
  std::uint64_t spent() const { return spent_; }

  Value read(flexbuffers::Reference item, int depth) {
    spent_ += sizeof(Value);
    sound_ = sound_ && depth <= kMaxDepth;
    if (!sound()) return {};
    if (item.IsBool()) return item.AsBool();
    if (item.IsInt()) return item.AsInt64();
    if (item.IsUInt()) return item.AsUInt64();
    if (item.IsFloat()) return narrowest(item.AsDouble());
    if (item.IsKey()) return copy(item.AsKey());
    if (item.IsString()) return string({item.AsString().c_str(), item.AsString().size()});
    if (item.IsBlob()) return opaque_bytes({item.AsBlob().data(), item.AsBlob().size()});
    if (item.IsMap()) return map(item.AsMap(), depth);
    if (item.IsUntypedVector()) return list(item.AsVector(), depth);
    if (item.IsTypedVector()) return list(item.AsTypedVector(), depth);
    if (item.IsFixedTypedVector()) return list(item.AsFixedTypedVector(), depth);
    return {};
  }

 private:
  static Value narrowest(double number) {
    const auto narrow = static_cast<float>(number);
    return narrow == number ? Value(narrow) : Value(number);
  }

  std::string copy(std::string_view text) {
    spent_ += text.size();
    return std::string(text);
  }

  // TensorFlow keeps a serialized NodeDef in a string.
  Value string(std::string_view text) {
    std::string copied = copy(text);
    const bool binary =
        std::any_of(text.begin(), text.end(), [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; });
    return binary ? opaque_bytes(Bytes(text)) : Value(std::move(copied));
  }

  template <class Vector>
  Value list(Vector items, int depth) {
    Value::List values;
    for (std::size_t i = 0; i < items.size() && sound(); ++i) values.push_back(read(items[i], depth + 1));
    return values;
  }

  Value map(flexbuffers::Map items, int depth) {
    const flexbuffers::TypedVector keys = items.Keys();
    const flexbuffers::Vector values = items.Values();
    sound_ = sound_ && keys.size() == values.size();  // The library's verifier does not compare them.
    Value::Map members;
    for (std::size_t i = 0; i < keys.size() && sound(); ++i) {
      members.emplace_back(copy(keys[i].AsKey()), read(values[i], depth + 1));
    }
    return members;
  }

  std::uint64_t allowance_;
  std::uint64_t spent_ = 0;
  bool sound_ = true;
};

}  // namespace

Value read_flex_buffer(Bytes bytes, Buffer& owner) {
  if (bytes.size() > kMaxBytes) return {};
  owner.spend(bytes.size());
  // The verifier of 2.0.8 does not find the end of a key; a string's own terminator stands behind the last one.
  const std::string terminated(bytes.text());
  const auto* data = reinterpret_cast<const std::uint8_t*>(terminated.c_str());
  std::vector<std::uint8_t> visited;
  constexpr std::size_t kVerifierDepth = 1024;  // It also counts each shared string as a level.
  if (!flexbuffers::Verifier(data, terminated.size(), &visited, true, kVerifierDepth).VerifyBuffer()) return {};

  Reader reader(2 * sizeof(Value) * terminated.size());
  Value content = reader.read(flexbuffers::GetRoot(data, terminated.size()), 0);
  owner.spend(reader.spent() / 4);
  return reader.sound() ? std::move(content) : Value();
}

}  // namespace weighbridge::flat
