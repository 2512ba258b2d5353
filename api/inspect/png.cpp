#include "api/inspect/png.h"

#include <png.h>
#include <zlib.h>

#include "decoders/error.h"

namespace weighbridge {
namespace {

[[noreturn]] void on_error(png_structp /*png*/, png_const_charp message) {
  fail(Failure::Internal, "the picture could not be encoded: {}", message);
}

void on_bytes(png_structp png, png_bytep bytes, std::size_t size) {
  static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(bytes), size);
}

struct Writer {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, nullptr);
  png_infop info = png_create_info_struct(png);

  ~Writer() { png_destroy_write_struct(&png, &info); }
};

}  // namespace

std::string indexed_png(std::span<const std::uint8_t> pixels, std::size_t width, std::span<const Colour> palette) {
  std::string bytes;
  const Writer writer;
  png_set_write_fn(writer.png, &bytes, on_bytes, [](png_structp) {});
  png_set_IHDR(writer.png, writer.info, width, pixels.size() / width, 8, PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_PLTE(writer.png, writer.info, reinterpret_cast<png_const_colorp>(palette.data()),
               static_cast<int>(palette.size()));
  // Weights look like noise: a search for repeats would take three times as long and find nothing.
  png_set_compression_strategy(writer.png, Z_RLE);
  png_write_info(writer.png, writer.info);
  for (std::size_t row = 0; row < pixels.size(); row += width) png_write_row(writer.png, &pixels[row]);
  png_write_end(writer.png, nullptr);
  return bytes;
}

}  // namespace weighbridge
