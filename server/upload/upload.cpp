#include "server/upload/upload.h"

#include <algorithm>

#include "api/text.h"
#include "decoders/json.h"
#include "decoders/read_model.h"
#include "server/store/result_files.h"
#include "server/upload/multipart.h"

namespace weighbridge {
namespace {

constexpr std::string_view kUploadFlag = "--max-upload-bytes";
constexpr std::size_t kMaxNameBytes = 4096;
constexpr std::size_t kMaxFields = 1000;

// A name is only ever a key and a label, so nothing in it needs to be refused as a path would.
std::string clean_name(std::string_view given) {
  if (given.size() > kMaxNameBytes) fail(Failure::BadRequest, "a name may have at most {} bytes", kMaxNameBytes);
  std::string name = valid_utf8(given);
  std::replace(name.begin(), name.end(), '\\', '/');
  while (name.starts_with("./")) name.erase(0, 2);
  return name.empty() ? "model" : name;
}

Value::Map choices_in(const Parameters& parameters) {
  Value::Map choices;
  for (const Choice& choice : read_choices()) {
    if (const std::optional<std::string> text = parameters.text(choice.name)) {
      choices.emplace_back(choice.name, valid_utf8(*text));
    }
  }
  return choices;
}

void add_file(const Services& services, Upload& upload, StoredFile file, std::string path, MeasuredTensors measured) {
  const std::uint64_t limit = services.options.read.limits.parts;
  if (upload.paths.size() >= limit) fail(Failure::OverLimit, "a model may have at most {} files (--max-parts)", limit);
  if (upload.paths.size() >= Library::kMaxMappedFiles) {
    fail(Failure::OverLimit, "an upload may have at most {} files: send them as one zip or tar archive",
         Library::kMaxMappedFiles);
  }
  upload.manifest.files.push_back(std::move(file));
  upload.paths.push_back(std::move(path));
  upload.measured.push_back(std::move(measured));
}

// Receives one file of an upload.
class FileReceiver {
 public:
  FileReceiver(Services& services, Upload& upload, std::string_view name)
      : services_(services),
        upload_(upload),
        name_(clean_name(name)),
        incoming_(services.store, services.options.read.limits, upload.fate) {}

  void append(std::string_view bytes) { incoming_.append(bytes); }

  void finish() {
    ArrivedFile arrived = incoming_.finish();
    const StagedBlob& blob = upload_.staged.emplace_back(std::move(arrived.blob));
    add_file(services_, upload_, {name_, blob.sha256, incoming_.size()}, blob.file.path(), std::move(arrived.measured));
  }

 private:
  Services& services_;
  Upload& upload_;
  std::string name_;
  IncomingFile incoming_;
};

class FormReceiver final : private MultipartParser::Sink {
 public:
  FormReceiver(const Call& call, std::string_view boundary, Upload& upload)
      : call_(call), upload_(upload), parser_(boundary, *this) {}

  void receive() {
    read_upload_body(call_, [this](std::string_view run) { parser_.push(run); });
    parser_.finish();
    if (upload_.paths.empty())
      fail(Failure::BadRequest, "the form holds no file: send one as curl -F file=@MODEL does");
  }

 private:
  void begin_part(const std::string& name, const std::optional<std::string>& filename) override {
    field_ = name;
    // A browser sends a file input that was left empty as a file without a name.
    if (filename && !filename->empty() && name != "policy") {
      file_.emplace(call_.services, upload_, *filename);
    } else if (++fields_ > kMaxFields) {
      fail(Failure::OverLimit, "a form may have at most {} fields", kMaxFields);
    }
  }

  void content(std::string_view bytes) override {
    if (file_) return file_->append(bytes);
    if ((field_bytes_ += bytes.size()) > call_.services.options.max_body_bytes) {
      fail(Failure::OverLimit, "the form field \"{0}\" is too long (--max-body-bytes): send a file as -F {0}=@FILE",
           field_);
    }
    text_ += bytes;
  }

  void end_part() override {
    if (file_) {
      file_->finish();
    } else if (field_ == "policy") {
      add_json_members(text_, "the policy", upload_.parameters);
    } else if (!text_.empty()) {
      upload_.parameters.add(field_, text_);
    }
    file_.reset();
    text_.clear();
  }

  const Call& call_;
  Upload& upload_;
  MultipartParser parser_;
  std::optional<FileReceiver> file_;
  std::string field_;
  std::string text_;
  std::size_t fields_ = 0;
  std::uint64_t field_bytes_ = 0;
};

void receive_raw(const Call& call, Upload& upload) {
  std::string name = call.placeholder("filename");
  if (name.empty()) name = upload.parameters.text("name").value_or("");
  FileReceiver file(call.services, upload, name);
  read_upload_body(call, [&](std::string_view run) { file.append(run); });
  file.finish();
}

// By content, since curl labels any body as a form and a model may be JSON too. Null for anything else.
Value as_list_of_blobs(const Call& call, const Upload& upload) {
  if (call.request().method != "POST" || upload.manifest.bytes() > call.services.options.max_body_bytes) return {};
  const Part body = map_file(upload.paths.front(), "");
  const std::string_view text = without_byte_order_mark(body.bytes.text());
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || text[start] != '{' || text.find("\"files\"") == std::string_view::npos)
    return {};
  if (text.substr(0, 8).find('\0') != std::string_view::npos) return {};  // A length that happens to read as "{".
  Value json = parse_json(text, "the request body", Failure::BadRequest);
  return json["files"].is_null() ? Value() : json;
}

void add_blobs(const Services& services, const Value& files, Upload& upload) {
  if (!files.map() || files.map()->empty()) fail(Failure::BadRequest, "\"files\" must map each name to a SHA-256");
  for (const auto& [name, hash] : *files.map()) {
    const std::optional<Digest> digest = Digest::parse(to_text(hash));
    if (!digest) fail(Failure::BadRequest, "the SHA-256 of \"{}\" must be 64 hex digits", name);
    const std::string path = services.store.blob_path(*digest);
    const std::optional<FileStamp> stamp = stamp_of(path);
    if (!stamp) fail(Failure::BadRequest, "the server lacks \"{}\": PUT it to /v1/blobs/{} first", name, digest->hex());
    add_file(services, upload, {clean_name(name), *digest, stamp->size}, path, load_measured(services.store, *digest));
  }
}

Upload from_blobs(const Services& services, Value::Map request, const Upload& list) {
  Upload upload{.fate = list.fate, .parameters = list.parameters};
  add_blobs(services, member(request, "files"), upload);
  std::erase_if(request, [](const auto& entry) { return entry.first == "files"; });
  add_members(request, upload.parameters);
  return upload;
}

// A model of several files is called after their folder, or else after the largest.
std::string default_name(const Manifest& manifest) {
  const std::string_view folder = manifest.common_folder();
  if (manifest.files.size() > 1 && folder.size() > 1) return std::string(folder.substr(0, folder.size() - 1));
  const auto by_size = [](const StoredFile& a, const StoredFile& b) { return a.bytes < b.bytes; };
  return std::max_element(manifest.files.begin(), manifest.files.end(), by_size)->name;
}

}  // namespace

void admit_upload(const Call& call) {
  call.refuse_declared_length_over(call.services.options.max_upload_bytes, kUploadFlag);
  call.services.store.require_space(call.request().content_length.value_or(0));
}

void read_upload_body(const Call& call, const std::function<void(std::string_view)>& take) {
  call.read_body(call.services.options.max_upload_bytes, kUploadFlag, take);
}

Upload receive_upload(const Call& call, Parameters parameters, Fate fate) {
  admit_upload(call);
  Upload upload{.fate = fate, .parameters = std::move(parameters)};
  if (const std::optional<std::string> boundary = multipart_boundary(call.request().header("content-type"))) {
    FormReceiver(call, *boundary, upload).receive();
  } else {
    receive_raw(call, upload);
    if (const Value list = as_list_of_blobs(call, upload); list.map()) {
      upload = from_blobs(call.services, *list.map(), upload);
    }
  }
  upload.manifest.choices = choices_in(upload.parameters);
  upload.manifest.name = clean_name(upload.parameters.text("name").value_or(default_name(upload.manifest)));
  return upload;
}

}  // namespace weighbridge
