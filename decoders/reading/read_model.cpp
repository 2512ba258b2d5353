#include "decoders/read_model.h"

#include "decoders/error.h"
#include "decoders/reading/foreign.h"
#include "decoders/reading/formats.h"

namespace weighbridge {

Model read_model(const Parts& parts, const ReadOptions& options, std::string_view main_part) {
  if (parts.all().empty()) fail(Failure::UnknownFormat, "there are no files to read");
  const Part* main = main_part.empty() ? nullptr : parts.find(main_part);
  for (const Part& part : parts.all()) {
    if (main == nullptr && format_of(part.bytes) != nullptr) main = &part;
  }
  if (main == nullptr) refuse_foreign(parts.all().front());
  const Format* format = format_of(main->bytes);
  if (format == nullptr) refuse_foreign(*main);
  Model model = format->decode({*main, parts, options});
  for (const Part& part : parts.all()) model.owners.push_back(part.owner);
  finish_model(model);
  return model;
}

}  // namespace weighbridge
