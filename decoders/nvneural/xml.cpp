#include "decoders/nvneural/xml.h"

#include <algorithm>

#include "decoders/error.h"
#include "decoders/nvneural/document.h"

namespace weighbridge::nvneural {
namespace {

// Makes the checks of well-formedness that pugixml leaves out, and bounds the depth.
class Checker : public pugi::xml_tree_walker {
 public:
  Checker(const Part& part, const Limits& limits) : part_(part), limits_(limits) {}

  bool for_each(pugi::xml_node& node) override {
    if (node.type() == pugi::node_doctype) {
      fail(Failure::Damaged, "{} has a DOCTYPE, which NvNeural models never have; remove it", part_.name);
    }
    refuse_controls(node.value(), node);
    if (node.type() != pugi::node_element) return true;
    if (depth() == 0 && ++roots_ > 1) fail(Failure::Damaged, "{} has more than one root element", part_.name);
    if (static_cast<std::uint64_t>(depth()) > limits_.nesting) {
      fail(Failure::OverLimit, "{} nests elements more than {} deep", part_.name, limits_.nesting);
    }
    names_.clear();
    for (const pugi::xml_attribute attribute : node.attributes()) {
      refuse_controls(attribute.value(), node);
      names_.emplace_back(attribute.name());
    }
    std::sort(names_.begin(), names_.end());
    if (const auto twice = std::adjacent_find(names_.begin(), names_.end()); twice != names_.end()) {
      fail(Failure::Damaged, "{}: the {} element at byte {} has the attribute '{}' twice", part_.name, node.name(),
           node.offset_debug(), *twice);
    }
    return true;
  }

 private:
  void refuse_controls(std::string_view text, pugi::xml_node node) const {
    const auto is_control = [](char c) {
      return static_cast<unsigned char>(c) < ' ' && kSpace.find(c) == std::string_view::npos;
    };
    if (std::any_of(text.begin(), text.end(), is_control)) {
      fail(Failure::Damaged, "{} has a control character near byte {}, which XML does not allow", part_.name,
           node.offset_debug());
    }
  }

  const Part& part_;
  const Limits& limits_;
  int roots_ = 0;
  std::vector<std::string_view> names_;
};

struct TextWriter : pugi::xml_writer {
  std::string text;
  void write(const void* data, std::size_t size) override { text.append(static_cast<const char*>(data), size); }
};

}  // namespace

bool has_model_root(Bytes content) {
  constexpr std::uint64_t kHeadBytes = 256 << 10;
  constexpr std::string_view kMarksAndSpace("\xEF\xBB\xBF\xFE\xFF\0 \t\r\n", 10);
  const std::string_view head = content.text().substr(0, kHeadBytes);
  const std::size_t first = head.find_first_not_of(kMarksAndSpace);
  if (first == std::string_view::npos || head[first] != '<') return false;
  pugi::xml_document xml;
  xml.load_buffer(head.data(), head.size(), pugi::parse_minimal);  // On an error it keeps what came before.
  return is(xml.document_element(), kRoot);
}

void parse(const Part& part, const Limits& limits, pugi::xml_document& xml) {
  if (part.bytes.size() > limits.header_bytes) {
    fail(Failure::OverLimit, "{} has {} bytes of XML; the limit is {}", part.name, part.bytes.size(),
         limits.header_bytes);
  }
  const pugi::xml_parse_result result =
      xml.load_buffer(part.bytes.data(), part.bytes.size(), pugi::parse_default | pugi::parse_doctype);
  if (!result) {
    fail(Failure::Damaged, "{} is not well-formed XML, or is cut short: {} at byte {} of {}", part.name,
         result.description(), result.offset, part.bytes.size());
  }
  Checker checker(part, limits);
  xml.traverse(checker);
  if (!is(xml.document_element(), kRoot)) {
    fail(Failure::Damaged, "{}: the root element is {}, not {}", part.name, xml.document_element().name(), kRoot);
  }
}

Value::Map attributes_of(pugi::xml_node element, std::initializer_list<std::string_view> except) {
  Value::Map attributes;
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (std::find(except.begin(), except.end(), attribute.name()) != except.end()) continue;
    attributes.emplace_back(attribute.name(), attribute.value());
  }
  return attributes;
}

std::string xml_of(pugi::xml_node element) {
  TextWriter writer;
  element.print(writer, "", pugi::format_raw);
  return std::move(writer.text);
}

}  // namespace weighbridge::nvneural
