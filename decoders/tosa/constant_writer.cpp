#include "decoders/tosa/constant_writer.h"

#include <array>
#include <limits>
#include <unordered_set>

#include <schemas/tosa_generated.h>

#include "decoders/error.h"
#include "decoders/tosa/edition.h"
#include "kernels/element_type.h"

namespace weighbridge::tosa {
namespace {

constexpr std::size_t kDataAlignment = 8;

struct Target {
  std::string_view version;
  Edition edition;
  std::int32_t major;
  std::int32_t minor;
  const flat::Schema& (*schema)();
  const OperatorTable& (*operators)();
};

constexpr std::array kTargets{Target{"0.80", Edition::V0_80, 0, 80, schema_v0, operators_0_80},
                              Target{"1.0", Edition::V1_0, 1, 0, schema_v1, operators_1_0}};

const Target& target_named(std::string_view version) {
  for (const Target& target : kTargets) {
    if (target.version == version) return target;
  }
  fail(Failure::BadRequest, "TOSA version '{}' cannot be written; choose 0.80 or 1.0", version);
}

// The number of a type that the specification allows a CONST to have.
std::uint32_t type_code(const Target& target, std::string_view dtype) {
  const Numbering numbering(target.edition);
  const std::vector<TypeSupport>& allowed = target.operators().named("CONST")->supports;
  std::string valid;
  for (std::uint32_t code = 0; code < numbering.type_count(); ++code) {
    const DataType* type = numbering.type(code);
    // Unsigned types are only for what goes into and out of RESCALE.
    if (type == nullptr || type->is_shape() || type->dtype.starts_with("uint")) continue;
    if (std::none_of(allowed.begin(), allowed.end(), [&](const auto& row) { return row.types[0] == type->spec_name; }))
      continue;
    if (type->dtype == dtype) return code;
    valid += fmt::format("{}{}", valid.empty() ? "" : ", ", type->dtype);
  }
  fail(Failure::BadRequest, "TOSA {} has no constants of type {}; it has {}", target.version, dtype, valid);
}

class Writer {
 public:
  explicit Writer(const Target& target) : target_(target), numbering_(target.edition) {}

  void add(const TosaConstant& constant) {
    if (!taken_.insert(constant.name).second)
      fail(Failure::BadRequest, "two TOSA constants are named '{}'", constant.name);
    const std::uint32_t code = type_code(target_, constant.dtype);
    const auto data = write_data(constant, element_type(numbering_.type(code)->storage));
    const auto name = builder_.CreateString(constant.name);
    names_.push_back(name);
    tensors_.push_back(wire::CreateTensor(builder_, name, write_shape(constant), static_cast<wire::DType>(code), data));

    const auto op = static_cast<wire::Op>(*flat::enum_value(target_.schema().enumeration("Op"), "CONST"));
    const bool has_attribute = target_.edition == Edition::V1_0;
    const auto attribute = has_attribute ? wire::CreateConstAttribute(builder_).Union() : flatbuffers::Offset<void>();
    const auto inputs = write_names({});
    operators_.push_back(wire::CreateOperator(builder_, op,
                                              has_attribute ? wire::Attribute::ConstAttribute : wire::Attribute::NONE,
                                              attribute, inputs, write_names({name})));
  }

  // Arm's reader follows every vector without looking, so the empty ones are written too.
  std::string finish() {
    const auto main = builder_.CreateString("main");
    const auto operators = builder_.CreateVector(operators_);
    const auto tensors = builder_.CreateVector(tensors_);
    const auto inputs = write_names({});
    const auto outputs = write_names(names_);
    const auto shapes = builder_.CreateVector(std::vector<flatbuffers::Offset<wire::ShapeValue>>());
    const auto block = wire::CreateBlock(builder_, main, operators, tensors, inputs, outputs, shapes);
    const auto region = wire::CreateRegion(builder_, main, builder_.CreateVector(&block, 1));
    const auto version = wire::CreateVersion(builder_, target_.major, target_.minor, 0, false);
    wire::FinishRootBuffer(builder_, wire::CreateRoot(builder_, version, builder_.CreateVector(&region, 1)));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Name = flatbuffers::Offset<flatbuffers::String>;

  flatbuffers::Offset<flatbuffers::Vector<Name>> write_names(const std::vector<Name>& names) {
    return builder_.CreateVector(names);
  }

  flatbuffers::Offset<flatbuffers::Vector<std::int32_t>> write_shape(const TosaConstant& constant) {
    std::vector<std::int32_t> shape;
    for (const std::uint64_t size : constant.shape) {
      if (size > std::numeric_limits<std::int32_t>::max()) {
        fail(Failure::OverLimit, "'{}' has a dimension of {}, and TOSA's are 32-bit", constant.name, size);
      }
      shape.push_back(static_cast<std::int32_t>(size));
    }
    return builder_.CreateVector(shape);
  }

  flatbuffers::Offset<flatbuffers::Vector<std::uint8_t>> write_data(const TosaConstant& constant,
                                                                    const ElementType& stored) {
    constexpr std::uint64_t kRoom = FLATBUFFERS_MAX_BUFFER_SIZE - (64 << 20);  // The rest is for the tables.
    const std::uint64_t count = element_count(constant.shape, constant.name);
    const Bytes given = constant.data.slice(0, element_type(constant.dtype).bytes_for(count), constant.name);
    const std::uint64_t length = stored.bytes_for(count);
    if (builder_.GetSize() + length + constant.name.size() > kRoom) {
      fail(Failure::OverLimit, "with '{}' of {} bytes the TOSA file would pass 2 GiB; write safetensors instead",
           constant.name, length);
    }
    builder_.ForceVectorAlignment(length, 1, kDataAlignment);
    std::uint8_t* out = nullptr;
    const auto vector = builder_.CreateUninitializedVector(length, &out);
    const auto* in = reinterpret_cast<const std::uint8_t*>(given.data());
    if (length == given.size()) {
      std::copy_n(in, length, out);
    } else {  // A bfloat16 is the high half of a float32.
      for (std::uint64_t i = 0; i < length; ++i) out[i] = i % 4 < 2 ? 0 : in[i / 4 * 2 + i % 2];
    }
    return vector;
  }

  const Target& target_;
  Numbering numbering_;
  flatbuffers::FlatBufferBuilder builder_;
  std::unordered_set<std::string_view> taken_;
  std::vector<Name> names_;
  std::vector<flatbuffers::Offset<wire::Tensor>> tensors_;
  std::vector<flatbuffers::Offset<wire::Operator>> operators_;
};

}  // namespace
}  // namespace weighbridge::tosa

namespace weighbridge {

std::string write_tosa_constants(std::span<const TosaConstant> constants, std::string_view version) {
  tosa::Writer writer(tosa::target_named(version));
  for (const TosaConstant& constant : constants) writer.add(constant);
  return writer.finish();
}

void check_tosa_dtype(std::string_view dtype, std::string_view version) {
  tosa::type_code(tosa::target_named(version), dtype);
}

}  // namespace weighbridge
