#include "decoders/numpy/npy.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <optional>

#include "decoders/error.h"
#include "decoders/reading/budget.h"

namespace weighbridge {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::string_view kWhiteSpace = " \t\r\n";

struct Header {
  std::string_view descr;  // Empty for a structured type.
  bool fortran_order = false;
  Shape shape;
};

// Reads the Python dict that heads the file. Nothing in it is evaluated.
class HeaderReader {
 public:
  HeaderReader(std::string_view text, std::string_view name) : rest_(text), name_(name) {}

  Header read() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<Shape> shape;
    expect("{");
    while (!take("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        descr = take("[") ? skip_list() : quoted();
      } else if (key == "fortran_order") {
        fortran_order = take("True");
        if (!*fortran_order) expect("False");
      } else if (key == "shape") {
        shape = tuple();
      } else {
        refuse("descr, fortran_order or shape");
      }
      take(",");
    }
    if (!descr || !fortran_order || !shape) refuse("each of descr, fortran_order and shape");
    return {*descr, *fortran_order, std::move(*shape)};
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(Failure::Damaged, "the .npy header of '{}' is damaged: expected {} before \"{}\"", name_, expected,
         rest_.substr(0, 20));
  }
  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kWhiteSpace), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) refuse(token);
  }
  std::string_view quoted() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' ? 2 : 1;
    if (quote == '\0' || end >= rest_.size()) refuse("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }
  std::string_view skip_list() {
    for (std::size_t depth = 1; depth > 0;) {
      rest_.remove_prefix(std::min(rest_.find_first_of("[]'\""), rest_.size()));
      if (take("[")) {
        ++depth;
      } else if (take("]")) {
        --depth;
      } else {
        quoted();
      }
    }
    return {};
  }
  Shape tuple() {
    Shape shape;
    expect("(");
    while (!take(")")) {
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), shape.emplace_back());
      if (error != std::errc{} || shape.size() > kMaxRank) refuse("a dimension");
      rest_.remove_prefix(end - rest_.data());
      take("L");  // Python 2.
      take(",");
    }
    return shape;
  }

  std::string_view rest_;
  std::string_view name_;
};

struct Kind {
  char letter;
  std::string_view dtype;
  bool sized;                     // The dtype's name ends in its bits.
  std::string_view unreadable{};  // Why there are no values when the type table has no such row.
  std::uint64_t unit = 1;         // Bytes for each unit of the size.
};

constexpr std::string_view kOddWidth = "the file does not say how a number of this width is laid out";
constexpr Kind kKinds[] = {
    {'f', "float", true, kOddWidth},
    {'i', "int", true, kOddWidth},
    {'u', "uint", true, kOddWidth},
    {'b', "bool", false},
    {'S', "string", false},
    {'U', "string", false, "", 4},
    {'c', "complex", true, "complex numbers have no real statistics"},
    {'M', "datetime", true, "it holds dates, not numbers"},
    {'m', "timedelta", true, "it holds durations, not numbers"},
    {'O', "object", false, "it holds pickled Python objects, which are never evaluated", 0},
    {'V', "void", true, "NumPy saved it as opaque bytes, as it does bfloat16 and float8; save it as safetensors"},
};

Tensor array_tensor(std::string name, const Header& header, Bytes data) {
  std::string_view descr = header.descr;
  if (descr.empty()) {
    return tensor_without_values(std::move(name), "structured", header.shape, data.size(),
                                 "it holds records; save each field as an array of its own");
  }
  const std::endian order = descr.front() == '>' ? std::endian::big : std::endian::little;
  descr.remove_prefix(std::min(descr.find_first_not_of("<>|="), descr.size() - 1));
  const Kind* kind = std::ranges::find(kKinds, descr.front(), &Kind::letter);
  std::uint32_t size = 0;
  std::from_chars(descr.data() + 1, descr.data() + descr.size(), size);
  if (kind == std::end(kKinds) || (kind->letter == 'b' && size != 1)) {
    return tensor_without_values(std::move(name), std::string(header.descr), header.shape, data.size(),
                                 fmt::format("its type {} is not one that Weighbridge knows", header.descr));
  }

  const std::uint64_t needed = checked_product(element_count(header.shape, name), size * kind->unit, name);
  if (needed > data.size()) {
    fail(Failure::Damaged, "'{}' is cut short: {} bytes of data expected and {} found; download or copy it again", name,
         needed, data.size());
  }
  std::string dtype = kind->sized ? fmt::format("{}{}", kind->dtype, size * 8ULL) : std::string(kind->dtype);
  // The type table also has widths such as int24, which NumPy lacks and which have no byte order.
  if (const ElementType* type = std::has_single_bit(size) ? find_element_type(dtype) : nullptr) {
    return stored_tensor(std::move(name), *type, header.shape, data, order);
  }
  return tensor_without_values(std::move(name), std::move(dtype), header.shape, kind->unit == 0 ? data.size() : needed,
                               std::string(kind->unreadable));
}

bool recognises(Bytes content) { return content.text().starts_with(kMagic); }

// Takes the array from the front of `file`.
Tensor take_array(std::string name, Bytes& file) {
  if (!recognises(file)) fail(Failure::Damaged, "'{}' is not a .npy array: it does not start with \\x93NUMPY", name);
  const std::string what = fmt::format("the .npy header of '{}'", name);
  const auto major = file.read<std::uint8_t>(6, what);
  if (major < 1 || major > 3) fail(Failure::Damaged, "{} has version {}; 1 to 3 are read", what, major);
  const Bytes text = major == 1 ? file.slice(10, file.read<std::uint16_t>(8, what), what)
                                : file.slice(12, file.read<std::uint32_t>(8, what), what);
  const Header header = HeaderReader(text.text(), name).read();

  const Bytes data = file.from(text.end() - file.data(), what);
  Tensor tensor = array_tensor(std::move(name), header, data);
  file = data.from(tensor.bytes, what);
  if (header.fortran_order && tensor.values) {
    std::vector<std::size_t> axes(header.shape.size());
    std::iota(axes.rbegin(), axes.rend(), 0);
    tensor.values = views::transposed(tensor.values, Shape(header.shape.rbegin(), header.shape.rend()), axes);
  }
  return tensor;
}

Model decode(const DecodeContext& context) {
  const Bytes file = context.main.bytes;
  Model model{.format = "npy"};
  // Each numpy.save to a file that is still open adds an array.
  for (Bytes rest = file; recognises(rest);) {
    check_tensor_count(model.tensors.size() + 1, context.options.limits);
    model.tensors.push_back(take_array("array", rest));
  }
  model.version = fmt::format("{}.{}", file.read<std::uint8_t>(6, "version"), file.read<std::uint8_t>(7, "version"));
  return model;
}

}  // namespace

Tensor npy_tensor(std::string name, Bytes file) { return take_array(std::move(name), file); }

const Format& npy_format() {
  static constexpr Format kFormat{"npy", recognises, decode};
  return kFormat;
}

}  // namespace weighbridge
