#include "decoders/flatbuffers/buffer.h"

#include <algorithm>

#include <flatbuffers/reflection.h>

#include "decoders/error.h"

namespace weighbridge::flat {
namespace {

using flatbuffers::uoffset_t;

constexpr std::uint64_t kMaxBufferBytes = FLATBUFFERS_MAX_BUFFER_SIZE - 1;  // The Verifier asserts on more.
constexpr std::uint64_t kFreeBudget = std::uint64_t{32} << 20;
constexpr std::uint64_t kBudgetPerByte = 16;
constexpr std::uint64_t kTableCost = 64;
constexpr std::uint64_t kValueCost = 16;

const std::uint8_t* raw(const void* data) { return static_cast<const std::uint8_t*>(data); }

}  // namespace

// Goes on past whatever lies beyond the end of the file, to learn how long the file should have been.
class Buffer::Walk {
 public:
  explicit Walk(Buffer& buffer)
      : buffer_(buffer),
        start_(raw(buffer.file_.data())),
        size_(std::min(buffer.file_.size(), kMaxBufferBytes)),
        verifier_(start_, size_, {.max_tables = ~uoffset_t{0}}) {}

  std::uint64_t needed() const { return needed_; }

  void table(const reflection::Object& type, std::uint64_t at) {
    buffer_.spend(kTableCost);
    if (!present(at, sizeof(uoffset_t))) return;
    const std::int64_t vtable = static_cast<std::int64_t>(at) - read<flatbuffers::soffset_t>(at);
    require(vtable >= 0, type, at);
    if (!present(vtable, 2) || !present(vtable, read<flatbuffers::voffset_t>(vtable))) return;
    require(verifier_.VerifyTableStart(start_ + at), type, at);
    const auto& fields = *reinterpret_cast<const flatbuffers::Table*>(start_ + at);
    for (const reflection::Field* declared : *type.fields()) {
      if (const auto offset = fields.GetOptionalFieldOffset(declared->offset())) {
        field(type, *declared->type(), at + offset);
      }
    }
    verifier_.EndTable();
  }

 private:
  void field(const reflection::Object& owner, const reflection::Type& type, std::uint64_t at) {
    if (flatbuffers::IsScalar(type.base_type())) {
      present(at, flatbuffers::GetTypeSize(type.base_type()));
    } else {
      reference(owner, type, type.base_type(), at);
    }
  }

  void reference(const reflection::Object& owner, const reflection::Type& type, reflection::BaseType kind,
                 std::uint64_t at) {
    if (!present(at, sizeof(uoffset_t))) return;
    const std::uint64_t target = at + read<uoffset_t>(at);
    require(target < kMaxBufferBytes, owner, at);
    if (!present(target, sizeof(uoffset_t))) return;
    require(verifier_.VerifyOffset(at) != 0 && verifier_.Verify<uoffset_t>(target), owner, at);
    if (kind == reflection::Obj) table(buffer_.schema_.table(type.index()), target);
    if (kind == reflection::Vector) vector(owner, type, target);
    if (kind == reflection::String) string(owner, target);
  }

  void string(const reflection::Object& owner, std::uint64_t at) {
    const std::uint64_t length = read<uoffset_t>(at);
    require(length < kMaxBufferBytes, owner, at);
    if (!present(at, sizeof(uoffset_t) + length + 1)) return;
    require(verifier_.VerifyString(reinterpret_cast<const flatbuffers::String*>(start_ + at)), owner, at);
    buffer_.spend(length);
  }

  void vector(const reflection::Object& owner, const reflection::Type& type, std::uint64_t at) {
    const std::uint64_t length = std::uint64_t{read<uoffset_t>(at)} * flatbuffers::GetTypeSize(type.element());
    require(length < kMaxBufferBytes, owner, at);
    const std::uint64_t first = at + sizeof(uoffset_t);
    if (!present(first, length) || type.element() == reflection::UByte) return;  // Data is viewed, not walked.
    buffer_.spend(2 * length);
    if (flatbuffers::IsScalar(type.element())) return;
    for (std::uint64_t item = first; item < first + length; item += sizeof(uoffset_t)) {
      reference(owner, type, type.element(), item);
    }
  }

  bool present(std::uint64_t at, std::uint64_t length) {
    needed_ = std::max(needed_, at + length);
    return at + length <= size_;
  }

  void require(bool sound, const reflection::Object& owner, std::uint64_t at) const {
    if (sound) return;
    fail(Failure::Damaged, "{} is damaged: a {} table has a bad offset or length at byte {}; copy or export it again",
         buffer_.what_, table_name(owner), at);
  }

  template <class T>
  T read(std::uint64_t at) const {
    return buffer_.file_.read<T>(at, buffer_.what_);
  }

  Buffer& buffer_;
  const std::uint8_t* start_;
  std::uint64_t size_;
  flatbuffers::Verifier verifier_;
  std::uint64_t needed_ = 0;
};

Buffer::Buffer(Bytes file, const Schema& schema, std::string what)
    : file_(file),
      schema_(schema),
      what_(std::move(what)),
      budget_(kFreeBudget + std::min(kBudgetPerByte * file.size(), kMaxBufferBytes)) {}

const void* Buffer::root_position() const {
  if (reinterpret_cast<std::uintptr_t>(file_.data()) % alignof(uoffset_t) != 0) {  // The library reads these in place.
    fail(Failure::Damaged, "{} does not start at a multiple of 4 bytes; export the model again", what_);
  }
  return file_.slice(file_.read<uoffset_t>(0, what_), sizeof(uoffset_t), what_).data();
}

void Buffer::verify(const reflection::Object& type, const void* table) {
  Walk walk(*this);
  walk.table(type, raw(table) - raw(file_.data()));
  if (walk.needed() > std::min(file_.size(), kMaxBufferBytes)) {
    fail(Failure::Damaged,
         "{} is cut short or damaged: expected at least {} bytes, found {}; copy or download it again", what_,
         walk.needed(), file_.size());
  }
}

void Buffer::spend(std::uint64_t bytes) {
  if (bytes > budget_) {
    fail(Failure::OverLimit,
         "{} names the same strings, vectors or tables so often that they add up to over {} times its {} bytes; "
         "export it again",
         what_, kBudgetPerByte, file_.size());
  }
  budget_ -= bytes;
}

void Buffer::read_member(const reflection::Enum& choices, std::uint8_t tag, const void* table,
                         const BlobReader& read_blob, Value::Map& fields, std::vector<std::string>& problems) {
  const reflection::Object* type = schema_.union_member(choices, tag);
  if (type == nullptr || table == nullptr) return;
  verify(*type, table);
  const auto& stored = *static_cast<const flatbuffers::Table*>(table);
  for (const reflection::Field* field : declared_fields(*type)) {
    const std::string_view name = field->name()->string_view();
    if (flatbuffers::IsScalar(field->type()->base_type())) {
      const Value& value =
          fields.emplace_back(name, scalar_value(schema_, *field, stored.GetAddressOf(field->offset()))).second;
      if (field->type()->index() >= 0 && value.text() == nullptr) {
        problems.push_back(fmt::format("{} is {}, which the format does not define", name, to_text(value)));
      }
    } else if (!stored.CheckField(field->offset())) {
      continue;
    } else if (field->type()->base_type() == reflection::String) {
      fields.emplace_back(name, text(flatbuffers::GetFieldS(stored, *field)));
    } else if (const auto& vector = *flatbuffers::GetFieldAnyV(stored, *field);
               field->type()->element() == reflection::UByte) {
      fields.emplace_back(name, read_blob(name, Bytes(vector.Data(), vector.size())));
    } else {
      spend(kValueCost * vector.size());
      const std::size_t width = flatbuffers::GetTypeSize(field->type()->element());
      Value::List list(vector.size());
      for (std::size_t i = 0; i < list.size(); ++i) list[i] = scalar_value(schema_, *field, vector.Data() + i * width);
      fields.emplace_back(name, std::move(list));
    }
  }
}

bool has_identifier(Bytes file, std::string_view identifier) {
  return file.holds(sizeof(uoffset_t), identifier.size()) &&
         file.text().substr(sizeof(uoffset_t)).starts_with(identifier);
}

void check_counts(std::uint64_t tensors, std::uint64_t nodes, const Limits& limits) {
  if (tensors <= limits.tensors && nodes <= limits.nodes) return;
  fail(Failure::OverLimit, "the model has {} tensors and {} operators; the limits are {} and {}", tensors, nodes,
       limits.tensors, limits.nodes);
}

Shape constant_shape(const flatbuffers::Vector<std::int32_t>* dimensions, std::string_view name) {
  Shape shape;
  for (const std::int32_t size : items(dimensions)) {
    if (size < 0) fail(Failure::Damaged, "tensor '{}' has data, but a dimension of {}; export it again", name, size);
    shape.push_back(size);
  }
  return shape;
}

Value opaque_bytes(Bytes blob) {
  constexpr std::size_t kShown = 64;
  std::string hex;
  for (const char byte : blob.text().substr(0, kShown)) hex += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
  return Value::Map{{"bytes", blob.size()}, {blob.size() > kShown ? "first_hex" : "hex", std::move(hex)}};
}

}  // namespace weighbridge::flat
