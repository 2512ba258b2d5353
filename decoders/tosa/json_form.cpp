#include "decoders/tosa/json_form.h"

#include <schemas/tosa_generated.h>

#include "decoders/error.h"
#include "decoders/json.h"
#include "decoders/tosa/edition.h"
#include "decoders/tosa/json_arrays.h"

namespace weighbridge::tosa {
namespace {

constexpr std::size_t kProbeBytes = 4096;
// For the arrays that are not lifted out of the text, whose elements are costly to the parser.
constexpr std::uint64_t kMaxArrayElements = std::uint64_t{1} << 21;
constexpr std::string_view kAdvice = "give the binary .tosa file instead (flatc --binary tosa.fbs FILE makes it)";

bool contains(std::string_view text, std::string_view word) { return text.find(word) != std::string_view::npos; }

void check_size(std::string_view text, const Limits& limits) {
  if (text.size() > limits.header_bytes) {
    fail(Failure::OverLimit, "the TOSA JSON has {} bytes besides its data, and the limit is {}; {}", text.size(),
         limits.header_bytes, kAdvice);
  }
  std::uint64_t elements = 0;
  for (const char c : text) {
    elements = c == ']' ? 0 : elements + (c == ',' ? 1 : 0);
    if (elements >= kMaxArrayElements) {
      fail(Failure::OverLimit, "an array in the TOSA JSON has over {} elements; {}", kMaxArrayElements, kAdvice);
    }
  }
}

// A guess, which only decides what is tried first and whose complaint is shown.
bool seems_old(std::string_view text) {
  const std::size_t key = text.find("_major");
  const std::size_t digit = text.find_first_of("0123456789", key);
  return digit != std::string_view::npos && text[digit] == '0';
}

bool is_stamped_old(const std::string& flat_buffer) {
  const wire::Version* version = wire::GetRoot(flat_buffer.data())->version();
  return version != nullptr && version->_major() == 0;
}

}  // namespace

bool is_json_form(Bytes content) {
  const std::string_view text = without_byte_order_mark(content.text());
  const std::string_view head = text.substr(0, kProbeBytes);
  const std::string_view tail = text.substr(text.size() - head.size());  // Sorted keys put the version last.
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && head[first] == '{' && contains(head, "regions") &&
         (contains(head, "_major") || contains(tail, "_major"));
}

CompiledJson compile_json(Bytes content, const Limits& limits) {
  std::vector<std::string> arrays;
  const std::string text = lift_data_arrays(without_byte_order_mark(content.text()), arrays);
  check_size(text, limits);
  const auto parse = [&](bool old, std::string& error) {
    return (old ? schema_v0() : schema_v1()).from_json(text, error);
  };

  bool old = seems_old(text);
  std::string error;
  std::optional<std::string> compiled = parse(old, error);
  if (!compiled || is_stamped_old(*compiled) != old) {
    // The first drafts of 1.0 still have the old attribute names, so the old schema may serve any stamp.
    std::string other_error;
    std::optional<std::string> other = parse(!old, other_error);
    if (other && (!old || !is_stamped_old(*other))) {
      compiled = std::move(other);
      old = !old;
    } else if (compiled && !old) {
      compiled.reset();
      error = other_error;
    }
  }
  if (!compiled)
    fail(Failure::Damaged, "the TOSA JSON is damaged or cut short at {}; export it again", error.substr(0, 300));
  return {std::move(*compiled), std::move(arrays), old};
}

}  // namespace weighbridge::tosa
