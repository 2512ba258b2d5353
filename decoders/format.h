#pragma once

#include <string>
#include <string_view>

#include "decoders/limits.h"
#include "decoders/model.h"
#include "decoders/parts.h"

namespace weighbridge {

struct ReadOptions {
  Limits limits;
  // What the request chose to read, as text: "model" (a part's name, where there are several models), and a
  // format's own, such as NvNeural's "include". They are part of the model's id.
  Value::Map choices;
  std::string scratch_folder;  // For inflated data; empty for the system's.
};

struct DecodeContext {
  const Part& main;
  const Parts& parts;  // With `main` among them.
  const ReadOptions& options;
};

struct Format {
  std::string_view name;
  // By content, cheaply and without throwing. A file that is cut short should still be recognised.
  bool (*recognises)(Bytes content);
  // The caller keeps the parts alive and calls finish_model.
  Model (*decode)(const DecodeContext& context);
};

}  // namespace weighbridge
