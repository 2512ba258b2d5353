#include "analysis/quantize/scheme.h"

#include <charconv>
#include <cmath>
#include <span>

#include <fmt/format.h>

#include "decoders/error.h"
#include "decoders/strings.h"

namespace weighbridge {
namespace {

using Keys = std::span<const std::string_view>;
constexpr std::string_view kScaleKeys[] = {"axis", "group", "scale"};
constexpr std::string_view kFixPointKeys[] = {"fix_point", "round"};
constexpr std::string_view kGroupKey[] = {"group"};

struct SchemeType {
  std::string_view name;       // Followed by the width, where there are several.
  std::string_view code_type;  // The same.
  unsigned least_bits;
  unsigned most_bits;
  Quantizer quantizer;
  Keys keys{};
  std::uint64_t group = 0;

  bool has_widths() const { return least_bits != most_bits; }
};

constexpr Quantizer floats(Rule rule, const FloatFormat& format) {
  return {rule, -format.largest, format.largest, format};
}

constexpr SchemeType kTypes[] = {
    {"int", "int", 2, 48, {Rule::Symmetric}, kScaleKeys},
    {"uint", "uint", 2, 16, {Rule::Asymmetric}, kScaleKeys},
    {"xint", "int", 4, 32, {Rule::FixPoint}, kFixPointKeys},
    {"float16", "float16", 16, 16, floats(Rule::Cast, kFloat16Format)},
    {"bfloat16", "bfloat16", 16, 16, floats(Rule::Cast, kBfloat16Format)},
    {"float8_e4m3fn", "float8_e4m3fn", 8, 8, floats(Rule::ScaledFloat, kE4m3Format), kScaleKeys},
    {"float8_e5m2", "float8_e5m2", 8, 8, floats(Rule::ScaledFloat, kE5m2Format), kScaleKeys},
    {"mxfp4", "float4_e2m1", 4, 4, kMxfp4Quantizer, {}, 32},
    {"nf4", "uint4", 4, 4, {Rule::Nf4, 0, 15}, kGroupKey, 64},
    {"q4_0", "uint4", 4, 4, kQ4_0Quantizer, {}, 32},
    {"q8_0", "int8", 8, 8, kQ8_0Quantizer, {}, 32},
};

// Within [lowest, highest].
std::optional<std::int64_t> whole_number(std::string_view text, std::int64_t lowest, std::int64_t highest) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || number < lowest || number > highest) return {};
  return number;
}

std::string_view take_word(std::string_view& text, char separator) { return trimmed(take_until(text, separator)); }

std::optional<unsigned> width_in(const SchemeType& type, std::string_view name) {
  if (!type.has_widths()) return name == type.name ? std::optional(type.most_bits) : std::nullopt;
  if (!name.starts_with(type.name)) return std::nullopt;
  return whole_number(name.substr(type.name.size()), type.least_bits, type.most_bits);
}

[[noreturn]] void refuse_type(std::string_view text) {
  std::vector<std::string> names;
  for (const SchemeType& type : kTypes) {
    names.push_back(type.has_widths() ? fmt::format("{0}{1}..{0}{2}", type.name, type.least_bits, type.most_bits)
                                      : std::string(type.name));
  }
  fail(Failure::BadRequest,
       "unknown scheme \"{:.200}\"; a scheme is TYPE[:key=value,...], such as int8 or int4:group=32, and the types "
       "are {}",
       text, fmt::join(names, ", "));
}

Scheme plain_scheme(const SchemeType& type, unsigned bits, std::string_view text) {
  const std::string width = type.has_widths() ? std::to_string(bits) : "";
  Scheme scheme{std::string(text), std::string(type.name) + width, std::string(type.code_type) + width, bits,
                type.quantizer};
  if (type.group != 0) scheme.group = type.group;
  Quantizer& quantizer = scheme.quantizer;
  scheme.finds_fix_point = quantizer.rule == Rule::FixPoint;
  if (type.has_widths()) {
    const bool is_signed = quantizer.rule != Rule::Asymmetric;
    quantizer.highest = std::ldexp(1.0, static_cast<int>(bits) - (is_signed ? 1 : 0)) - 1;
    quantizer.lowest = is_signed ? -quantizer.highest - (quantizer.rule == Rule::FixPoint ? 1 : 0) : 0;
  }
  return scheme;
}

void set_key(Scheme& scheme, std::string_view key, std::string_view value) {
  const auto refuse = [&](std::string_view wanted) {
    fail(Failure::BadRequest, "in the scheme \"{:.200}\", {} takes {}", scheme.text, key, wanted);
  };
  const auto number = [&](std::int64_t lowest, std::int64_t highest, std::string_view or_else = "") {
    const auto found = whole_number(value, lowest, highest);
    if (!found) refuse(fmt::format("a whole number from {} to {}{}", lowest, highest, or_else));
    return found.value_or(0);
  };
  constexpr auto kAxes = static_cast<std::int64_t>(kMaxRank);
  if (key == "axis") {
    scheme.axis = value == "last" ? -1 : number(-kAxes, kAxes - 1, ", or last");
  } else if (key == "group") {
    scheme.group = number(1, std::int64_t{1} << 40);
  } else if (key == "scale") {
    if (value != "float32" && value != "float16") refuse("float32 or float16");
    scheme.quantizer.half_scales = value == "float16";
  } else if (key == "round") {
    scheme.quantizer.mode = parse_round_mode(value);
  } else if (value != "auto") {
    scheme.finds_fix_point = false;
    scheme.quantizer.fix_point = static_cast<int>(number(lowest_fix_point(scheme.bits), kHighestFixPoint, ", or auto"));
  }
}

void set_keys(Scheme& scheme, Keys valid, std::string_view settings) {
  std::vector<std::string_view> seen;
  while (!settings.empty()) {
    std::string_view setting = take_word(settings, ',');
    const std::string_view key = take_word(setting, '=');
    if (std::find(valid.begin(), valid.end(), key) == valid.end()) {
      fail(Failure::BadRequest, "unknown key \"{:.200}\" in the scheme \"{:.200}\"; {} takes {}", key, scheme.text,
           scheme.type, valid.empty() ? "none" : fmt::format("{}", fmt::join(valid, ", ")));
    }
    if (std::find(seen.begin(), seen.end(), key) != seen.end()) {
      fail(Failure::BadRequest, "the scheme \"{:.200}\" sets {} twice", scheme.text, key);
    }
    seen.push_back(key);
    set_key(scheme, key, take_word(setting, ','));
  }
  if (scheme.axis && scheme.group) {
    fail(Failure::BadRequest, "the scheme \"{:.200}\" has both axis and group; give one of them", scheme.text);
  }
}

// Rows that end on whole runs need not be told apart, which lets equal groupings be seen as equal.
Grouping runs_along(std::uint64_t count, std::uint64_t row, std::uint64_t run) {
  run = std::min(run, row);
  return {count, row % run == 0 ? count : row, run};
}

}  // namespace

RoundMode parse_round_mode(std::string_view name) {
  if (name == "dpu") return RoundMode::Up;
  if (name == "std") return RoundMode::AwayFromZero;
  if (name != "py3") fail(Failure::BadRequest, "round is \"{:.200}\", but takes dpu, std or py3", name);
  return RoundMode::ToEven;
}

Scheme parse_scheme(std::string_view text) {
  constexpr std::size_t kLongestText = 200;
  if (text.size() > kLongestText) refuse_type(text);
  const std::string lower = lower_case(text);
  std::string_view rest = lower;
  const std::string_view name = take_word(rest, ':');
  for (const SchemeType& type : kTypes) {
    if (const auto bits = width_in(type, name)) {
      Scheme scheme = plain_scheme(type, *bits, text);
      set_keys(scheme, type.keys, rest);
      return scheme;
    }
  }
  refuse_type(text);
}

std::string_view Scheme::scale_type() const {
  if (quantizer.rule == Rule::Mxfp4) return "float8_e8m0";
  return quantizer.half_scales ? "float16" : "float32";
}

std::optional<std::size_t> Scheme::axis_in(const Shape& shape) const {
  const auto rank = static_cast<std::int64_t>(shape.size());
  if (!axis || *axis >= rank || *axis < -rank) return std::nullopt;
  return (*axis + rank) % rank;
}

Grouping Scheme::grouping(const Shape& shape, std::uint64_t count) const {
  if (count == 0) return {};
  // Any cut will do where the scale is fixed, and this one needs no pass for ranges.
  if (!quantizer.has_cells()) return runs_along(count, count, kTileValues);
  if (group) return runs_along(count, groups_rows_of(shape) ? shape.back() : count, *group);
  const auto along = axis_in(shape);
  if (!along || shape[*along] == 1) return {count, count, count};
  std::uint64_t inner = 1;
  for (std::size_t later = *along + 1; later < shape.size(); ++later) inner *= shape[later];
  const std::uint64_t row = inner * shape[*along];
  return {count, row, inner, row < count};
}

std::uint64_t Scheme::bytes(const Grouping& grouping) const {
  const std::uint64_t cells = quantizer.has_cells() ? grouping.cells() : 0;
  return packed_bytes(grouping.count, bits) + element_type(scale_type()).bytes_for(cells) +
         (has_zero_points() ? packed_bytes(cells, bits) : 0);
}

}  // namespace weighbridge
