#pragma once

#include <string>
#include <vector>

#include "server/service/call.h"
#include "server/upload/incoming_file.h"

namespace weighbridge {

// A model that has arrived and is not yet in the store. Dropping it leaves nothing behind.
struct Upload {
  Fate fate;
  Manifest manifest;
  std::vector<std::string> paths;         // Where each of manifest.files lies now.
  std::vector<MeasuredTensors> measured;  // What is known of each.
  std::vector<StagedBlob> staged;
  Parameters parameters;
};

// Receives a raw file, a multipart form, or {"files": {name: sha256}} that names blobs. The form's plain fields, the
// members of its part named "policy", and the other members of that JSON are added to `parameters`.
Upload receive_upload(const Call& call, Parameters parameters, Fate fate);

// Refuses an upload that its header shows to be too large.
void admit_upload(const Call& call);
void read_upload_body(const Call& call, const std::function<void(std::string_view)>& take);

}  // namespace weighbridge
