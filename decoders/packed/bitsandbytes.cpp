#include "decoders/json.h"
#include "decoders/packed/detectors.h"
#include "decoders/packed/pieces.h"

namespace weighbridge::packed {
namespace {

constexpr std::string_view kLayout = "bitsandbytes";
constexpr std::string_view kStateSuffixes[] = {".quant_state.bitsandbytes__nf4", ".quant_state.bitsandbytes__fp4"};
constexpr std::uint64_t kLargestState = 4096;

// Codes that select from a table, and one factor for each block of them.
struct Codebook {
  const Tensor* codes;
  const Tensor* table;
  const Tensor* factors;
};

std::uint64_t positive(const Value& number, const Tensor& codes) {
  require(number.integer().value_or(0) > 0, codes, kLayout);
  return *number.integer();
}

void check(const Codebook& book) {
  require(book.table != nullptr && book.table->dtype == "float32" && book.factors != nullptr, *book.codes, kLayout);
}

ViewPtr look_up(const Codebook& book, std::string_view type, std::uint64_t count, const ViewPtr& factors,
                std::uint64_t block) {
  const std::string& name = book.codes->name;
  const ViewPtr codes = views::packed(element_type(type), raw_bytes(*book.codes), count, name);
  require(factors->count == divide_up(count, block), *book.codes, kLayout);
  return views::affine(views::lookup(codes, raw_bytes(*book.table), name),
                       views::per_block(factors, {count}, {block}, name));
}

// With double quantization, the factors of `book` are themselves the codes of `nested`.
ViewPtr factors_of(const Codebook& book, const Codebook& nested, const Value& state) {
  if (state["nested_blocksize"].is_null()) {
    require(book.factors->dtype != "uint8", *book.codes, kLayout);
    return book.factors->values;
  }
  check(nested);
  const auto offset = state["nested_offset"].number();
  require(offset && nested.codes->dtype == "uint8", *book.codes, kLayout);
  const std::uint64_t block = positive(state["nested_blocksize"], *book.codes);
  return plus(look_up(nested, "uint8", nested.codes->count, nested.factors->values, block),
              static_cast<float>(*offset));
}

RealWeight unpack_4_bit(const Codebook& book, const Codebook& nested, const Tensor& state_text) {
  check(book);
  require(state_text.bytes <= kLargestState, state_text, kLayout);
  const Value state = parse_json(raw_bytes(state_text).text(), state_text.name);
  require(state["shape"].list() != nullptr, *book.codes, kLayout);
  Shape shape;
  for (const Value& size : *state["shape"].list()) shape.push_back(positive(size, *book.codes));
  const std::uint64_t count = element_count(shape, book.codes->name);
  const std::uint64_t block = positive(state["blocksize"], *book.codes);
  return {"uint4",
          std::move(shape),
          look_up(book, "uint4_high_first", count, factors_of(book, nested, state), block),
          {{"kind", "codebook"}, {"method", "bitsandbytes"}, {"type", state["quant_type"]}, {"block_size", block}}};
}

RealWeight unpack_8_bit(const Tensor& codes, const Tensor& largest, const Tensor* tiling) {
  // Any other weight_format is a tiling for one family of GPUs.
  const bool by_rows = tiling == nullptr || raw_bytes(*tiling).text().find_first_not_of('\0') == std::string_view::npos;
  require(by_rows && codes.dtype == "int8" && codes.shape.size() == 2 && largest.count == codes.shape[0], codes,
          kLayout);
  const ViewPtr scales = views::affine(largest.values, views::constant(1.0F / 127, largest.count));
  return {"int8",
          codes.shape,
          views::affine(codes.values, views::per_axis(scales, codes.shape, 0, codes.name)),
          {{"kind", "affine"}, {"method", "bitsandbytes"}, {"axis", 0}}};
}

}  // namespace

void derive_bitsandbytes(Checkpoint& checkpoint) {
  for (const std::string_view suffix : kStateSuffixes) {
    for (const std::string& name : checkpoint.prefixes_of(suffix)) {
      const auto beside = [&](std::string_view ending) { return checkpoint.find(name + std::string(ending)); };
      const Codebook book{beside(""), beside(".quant_map"), beside(".absmax")};
      const Codebook nested{book.factors, beside(".nested_quant_map"), beside(".nested_absmax")};
      checkpoint.derive(name, {book.codes, book.factors, book.table, nested.factors, nested.table, beside(suffix)},
                        [&] { return unpack_4_bit(book, nested, *beside(suffix)); });
    }
  }
  for (const std::string& prefix : checkpoint.prefixes_of("SCB")) {
    const Tensor* codes = checkpoint.find(prefix + "weight");
    const Tensor* largest = checkpoint.find(prefix + "SCB");
    const Tensor* tiling = checkpoint.find(prefix + "weight_format");
    checkpoint.derive(prefix + "weight", {codes, largest, tiling},
                      [&] { return unpack_8_bit(*codes, *largest, tiling); });
  }
}

}  // namespace weighbridge::packed
