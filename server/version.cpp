#include "server/version.h"

#include <elf.h>
#include <link.h>

#include "decoders/bytes.h"
#include "server/system/digest.h"

namespace weighbridge {
namespace {

std::string build_id_among(Bytes notes) {
  const auto padded = [](std::uint64_t size) { return divide_up(size, 4) * 4; };
  for (std::uint64_t offset = 0; notes.holds(offset, sizeof(ElfW(Nhdr)));) {
    const auto note = notes.read<ElfW(Nhdr)>(offset, "a note");
    const std::uint64_t content = offset + sizeof(note) + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return to_hex(notes.slice(content, note.n_descsz, "the build id"));
    offset = content + padded(note.n_descsz);
  }
  return {};
}

int read_build_id(dl_phdr_info* program, std::size_t /*size*/, void* result) {
  auto& id = *static_cast<std::string*>(result);
  for (int i = 0; i < program->dlpi_phnum && id.empty(); ++i) {
    const auto& segment = program->dlpi_phdr[i];
    if (segment.p_type != PT_NOTE) continue;
    id = build_id_among({reinterpret_cast<const void*>(program->dlpi_addr + segment.p_vaddr), segment.p_memsz});
  }
  return 1;  // The program itself comes first.
}

}  // namespace

std::string_view version() { return WEIGHBRIDGE_VERSION; }

const std::string& build_id() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(read_build_id, &found);
    return found;
  }();
  return id;
}

}  // namespace weighbridge
