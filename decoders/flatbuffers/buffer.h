#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <flatbuffers/flatbuffers.h>

#include "decoders/bytes.h"
#include "decoders/flatbuffers/schema.h"
#include "decoders/limits.h"
#include "decoders/shape.h"
#include "decoders/value.h"

namespace weighbridge::flat {

// An untrusted FlatBuffer. Tables are verified by walking the schema, not by the generated code, for three reasons:
// the error can say where and how many bytes are missing, a union's member is verified only when it is wanted, so
// that broken options hide no weights, and what the tables refer to is counted against a budget.
class Buffer {
 public:
  // `file` may go on after the FlatBuffer. `what` starts error messages: "the TFLite file".
  Buffer(Bytes file, const Schema& schema, std::string what);

  Bytes file() const { return file_; }
  const Schema& schema() const { return schema_; }

  // Verifies all that the root leads to, except the members of unions.
  template <class Table>
  const Table& root() {
    return verified<Table>(root_position());
  }
  // For a union's member, which must not be null.
  template <class Table>
  const Table& verified(const void* table) {
    verify(schema_.table(Table::GetFullyQualifiedName()), table);
    return *static_cast<const Table*>(table);
  }

  using BlobReader = std::function<Value(std::string_view field, Bytes blob)>;
  // Appends the fields of a union's member, with their defaults. `read_blob` gives the value of a byte vector.
  // An enum with a value that it does not define stays a number and is described in `problems`.
  void read_member(const reflection::Enum& choices, std::uint8_t tag, const void* table, const BlobReader& read_blob,
                   Value::Map& fields, std::vector<std::string>& problems);

  // Many tables can name one long string or vector. Whoever copies or walks something that is named by index spends
  // its size here, which throws Failure::OverLimit once the total is out of proportion to the file.
  void spend(std::uint64_t bytes);

 private:
  class Walk;

  const void* root_position() const;
  void verify(const reflection::Object& type, const void* table);

  Bytes file_;
  const Schema& schema_;
  std::string what_;
  std::uint64_t budget_;
};

bool has_identifier(Bytes file, std::string_view identifier);

// Throws Failure::OverLimit, before any of them is read.
void check_counts(std::uint64_t tensors, std::uint64_t nodes, const Limits& limits);

// Any string or vector can be absent; these read that as empty.
inline std::string_view text(const flatbuffers::String* string) {
  return string != nullptr ? string->string_view() : std::string_view();
}
template <class T>
const flatbuffers::Vector<T>& items(const flatbuffers::Vector<T>* vector) {
  alignas(8) static constexpr std::uint32_t kEmpty[2] = {};
  return vector != nullptr ? *vector : *reinterpret_cast<const flatbuffers::Vector<T>*>(kEmpty);
}
template <class T>
Bytes bytes_of(const flatbuffers::Vector<T>* vector) {
  return {items(vector).Data(), std::uint64_t{items(vector).size()} * sizeof(T)};
}

// The shape of a tensor that has data. Throws Failure::Damaged for a negative dimension.
Shape constant_shape(const flatbuffers::Vector<std::int32_t>* dimensions, std::string_view name);

// What an attribute shows of bytes that have no known meaning.
Value opaque_bytes(Bytes blob);

}  // namespace weighbridge::flat
