#include "kernels/element_type.h"

#include <stdexcept>
#include <string>

#include "kernels/dispatch.h"

namespace weighbridge {

const ElementType* find_element_type(std::string_view name) {
  for (const ElementType& type : kernels<TypeTable>().rows) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

const ElementType& element_type(std::string_view name) {
  const ElementType* type = find_element_type(name);
  if (type == nullptr) throw std::logic_error("no element type is named " + std::string(name));
  return *type;
}

}  // namespace weighbridge
