#include "decoders/archive/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "decoders/error.h"

namespace weighbridge {

void inflate_gzip(const Part& file, Scratch& scratch) {
  constexpr int kGzipHeader = 16;
  z_stream stream{};
  if (inflateInit2(&stream, kGzipHeader + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);

  std::string_view rest = file.bytes.text();
  bool ended = false;
  const auto source = [&](std::span<char> buffer) {
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
    stream.avail_out = static_cast<uInt>(buffer.size());
    while (!ended && stream.avail_out > 0) {
      const auto offered = static_cast<uInt>(std::min<std::size_t>(rest.size(), UINT32_MAX));
      stream.next_in = reinterpret_cast<const Bytef*>(rest.data());
      stream.avail_in = offered;
      const int status = inflate(&stream, Z_NO_FLUSH);
      rest.remove_prefix(offered - stream.avail_in);
      if (status == Z_STREAM_END) {
        ended = !rest.starts_with("\x1f\x8b");  // Streams may follow one another.
        inflateReset(&stream);
      } else if (status != Z_OK) {
        fail(Failure::Damaged, "'{}' is a gzip file that is cut short or damaged at byte {} ({}); copy it again",
             file.name, file.bytes.size() - rest.size(), stream.msg != nullptr ? stream.msg : "it ends early");
      }
    }
    return buffer.size() - stream.avail_out;
  };
  scratch.append(source, file.name);
}

}  // namespace weighbridge
