#include <algorithm>
#include <filesystem>
#include <map>

#include "decoders/error.h"
#include "decoders/read_model.h"
#include "decoders/reading/config.h"

namespace weighbridge {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kSkippedNamed = 10;
constexpr std::uint64_t kMostMapped = 60'000;  // Linux allows a process 65,530 mappings by default.

bool lies_under(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// The files under one folder, each mapped when it is first asked for.
class Folder {
 public:
  explicit Folder(const fs::path& root) : root_(fs::canonical(root)), allowed_{root_} {
    // A hub cache is CACHE/models--owner--name/{snapshots/REVISION, blobs}. Blobs that models share are in CACHE/blobs.
    for (fs::path above = root_; above.has_relative_path(); above = above.parent_path()) {
      if (above.filename() != "snapshots") continue;
      const fs::path repository = above.parent_path();
      allowed_.push_back(repository / "blobs");
      if (repository.filename().string().starts_with("models--"))
        allowed_.push_back(repository.parent_path() / "blobs");
    }
  }

  void add(Part part, const fs::path& path) {
    std::string name = part.name;
    files_.emplace(std::move(name), File{std::move(part), path.string()});
  }

  const Part* open(std::string_view name) {
    if (const auto known = files_.find(name); known != files_.end()) return &known->second.part;
    if (name.find('\0') != std::string_view::npos) return nullptr;
    const fs::path path = root_ / name;
    std::error_code error;
    const fs::path target = fs::canonical(path, error);
    if (error) return fs::is_symlink(path, error) ? skip(fmt::format("'{}' is a link to nothing", name)) : nullptr;
    if (!fs::is_regular_file(target, error)) return nullptr;
    if (std::ranges::none_of(allowed_, [&](const fs::path& folder) { return lies_under(target, folder); })) {
      return skip(fmt::format("'{}' is a link that leads out of the folder, and is not followed", name));
    }
    try {
      add(map_file(target, std::string(name)), path);
    } catch (const Error& unreadable) {
      return skip(unreadable.what());
    }
    return &files_.find(name)->second.part;
  }

  // Hidden folders, such as .git and .cache, are no part of a model.
  void open_all(std::uint64_t most_files) {
    std::uint64_t seen = 0;
    for (fs::recursive_directory_iterator entry(root_, fs::directory_options::skip_permission_denied), end;
         entry != end; ++entry) {
      if (++seen > most_files) {
        fail(Failure::OverLimit, "'{}' holds more than the limit of {} files. Give the path of the model itself",
             root_.string(), most_files);
      }
      if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
      open(entry->path().lexically_relative(root_).string());
    }
  }

  // What has been opened so far.
  void describe(LocalModel& local, const std::function<bool(std::string_view name)>& wanted) const {
    std::vector<Part> parts;
    for (const auto& [name, file] : files_) {
      if (!wanted(name)) continue;
      parts.push_back(file.part);
      local.paths.push_back(file.path);
    }
    local.parts = Parts(std::move(parts));
  }

  // Reads a model, adding to its warnings or its error what had to be left out.
  Model read(const Parts& parts, const ReadOptions& options, std::string_view main_part) {
    try {
      Model model = read_model(parts, options, main_part);
      model.warnings.insert(model.warnings.end(), skipped_.begin(), skipped_.end());
      return model;
    } catch (const Error& error) {
      if (skipped_.empty()) throw;
      fail(error.failure(), "{} ({})", error.what(), skipped_.front());
    }
  }

 private:
  struct File {
    Part part;
    std::string path;
  };

  const Part* skip(std::string why) {
    if (skipped_.size() < kSkippedNamed && std::ranges::count(skipped_, why) == 0) skipped_.push_back(std::move(why));
    return nullptr;
  }

  fs::path root_;
  std::vector<fs::path> allowed_;  // Where a link may lead.
  std::map<std::string, File, std::less<>> files_;
  std::vector<std::string> skipped_;
};

// In a hub cache's folder for one model, the snapshot that a library would load. Any other folder is its own.
fs::path current_snapshot(const fs::path& folder) {
  const fs::path snapshots = folder / "snapshots";
  if (!fs::is_directory(fs::symlink_status(snapshots)) || !fs::is_directory(folder / "blobs")) return folder;
  const fs::path main = folder / "refs" / "main";
  const Part reference = fs::is_regular_file(main) ? map_file(main, {}) : Part{};
  const std::string_view revision = reference.bytes.text().substr(0, reference.bytes.text().find_first_of("\r\n"));
  for (const fs::directory_entry& entry : fs::directory_iterator(snapshots)) {
    if (entry.path().filename() == revision && !entry.is_symlink()) return entry.path();
  }
  return snapshots;
}

LocalModel read_folder(const fs::path& path, const ReadOptions& options) {
  Folder folder(current_snapshot(path));
  folder.open_all(std::min(options.limits.parts, kMostMapped));
  LocalModel local;
  local.name = fs::canonical(path).filename();
  folder.describe(local, [](std::string_view) { return true; });
  local.model = folder.read(local.parts, options, {});
  return local;
}

LocalModel read_file(const fs::path& path, const ReadOptions& options) {
  LocalModel local;
  local.name = path.filename();
  const Part main = map_file(path, local.name);
  Folder folder(fs::absolute(path).parent_path());
  folder.add(main, path);
  local.model =
      folder.read(Parts({main}, [&](std::string_view name) { return folder.open(name); }), options, main.name);
  folder.describe(local, [&](std::string_view name) { return name == main.name || !is_config_name(name); });
  for (const Part& part : local.parts.all()) local.model.owners.push_back(part.owner);
  return local;
}

}  // namespace

LocalModel read_local_model(const std::string& path, const ReadOptions& options) {
  try {
    return fs::is_directory(path) ? read_folder(path, options) : read_file(path, options);
  } catch (const fs::filesystem_error& error) {
    fail(Failure::BadRequest, "cannot read '{}': {}", path, error.code().message());
  }
}

}  // namespace weighbridge
