#include "server/service/jobs.h"

#include <fcntl.h>
#include <unistd.h>

#include "api/json_writer.h"
#include "decoders/json.h"
#include "server/http/message.h"
#include "server/system/log.h"

namespace weighbridge {
namespace {

constexpr std::chrono::milliseconds kProgressPeriod{100};
constexpr std::chrono::hours kResultLife{1};
constexpr std::size_t kMaxResults = 10'000;
constexpr std::size_t kRunBytes = 4 << 20;
constexpr std::size_t kProcessDigits = 16;  // A job's id is its process's name, then as many random digits.

struct Progress {
  std::uint64_t done = 0;
  std::uint64_t total = 0;
};

[[noreturn]] void fail_unknown() {
  fail(Failure::NotFound,
       "there is no such job: it was cancelled, its result is over an hour old, or the server that ran it has "
       "stopped. Send the request again");
}

Response progress_response(std::string_view id, Progress progress) {
  const std::string url = fmt::format("/v1/jobs/{}", id);
  const double share =
      progress.total == 0 ? 0 : static_cast<double>(progress.done) / static_cast<double>(progress.total);
  JsonWriter json;
  json.begin_object().field("id", id).field("url", url).field("status", "running");
  json.field("done", progress.done).field("total", progress.total).field("progress", std::min(share, 1.0));
  Response response = json_response(json.end_object().take());
  response.status = 202;
  response.headers = {{"Location", url}, {"Retry-After", "1"}, {"Preference-Applied", "respond-async"}};
  return response;
}

Response saved_response(const std::string& folder, std::string_view head_text) {
  const Value head = parse_json(head_text, "the job's result", Failure::Internal);
  std::optional<File> body = File::open_if_present(folder + "/body", O_RDONLY);
  if (!body || !head["status"].integer() || !head["headers"].map()) fail_unknown();
  Response response{static_cast<int>(*head["status"].integer()), to_text(head["type"]), body->read(kRunBytes)};
  for (const auto& [name, value] : *head["headers"].map()) response.headers.emplace_back(name, to_text(value));
  if (response.body.size() == kRunBytes) {
    response.more = [file = std::make_shared<File>(std::move(*body))] { return file->read(kRunBytes); };
  }
  return response;
}

}  // namespace

struct Jobs::Running {
  std::string folder;
  File progress;
  bool stores;
  Job job{};
};

Jobs::Jobs(Store& store, std::size_t max_unfinished)
    : store_(store), max_unfinished_(max_unfinished), ticker_(kProgressPeriod, [this] { tick(); }) {}

Jobs::~Jobs() {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<Running>& running : running_) {
    if (!running->stores) running->job.cancel();
  }
}

void Jobs::require_room() {
  const std::lock_guard lock(mutex_);
  if (running_.size() < max_unfinished_) return;
  fail(Failure::Busy, "{} jobs are unfinished (--max-queued-jobs): try again shortly", running_.size());
}

std::string Jobs::folder_of(std::string_view id) const {
  if (id.size() != 2 * kProcessDigits || id.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    fail_unknown();
  }
  return fmt::format("{}/job-{}", store_.process_folder(id.substr(0, kProcessDigits)), id.substr(kProcessDigits));
}

Response Jobs::start(Work work, bool stores) {
  const std::string id = store_.process() + random_hex(kProcessDigits / 2);
  const std::string folder = folder_of(id);
  const std::lock_guard lock(mutex_);
  require_room();
  make_folders(folder);
  const std::shared_ptr<Running> running(new Running{folder, File(folder + "/progress", O_WRONLY | O_CREAT), stores});
  workers_.start([this, running, work = std::move(work)] { run(*running, work); });
  running_.push_back(running);
  return progress_response(id, {});
}

void Jobs::run(Running& running, const Work& work) {
  try {
    try {
      save(running.folder, work(running.job));
    } catch (...) {
      running.job.stop_if_cancelled();
      save(running.folder, problem_response(error_from(std::current_exception())));
    }
  } catch (const std::exception& error) {
    log_event(LogLevel::Info, "job ended without a result", error.what());
    remove_tree(running.folder);
  }
  const std::lock_guard lock(mutex_);
  finished_.emplace_back(std::chrono::steady_clock::now(), running.folder);
  running_.remove_if([&](const auto& entry) { return entry.get() == &running; });
}

// The head comes last and whole, so a reader that finds it finds everything.
void Jobs::save(const std::string& folder, const Response& response) {
  const File body(folder + "/body", O_WRONLY | O_CREAT | O_TRUNC);
  body.write(response.body);
  for (std::string run; response.more && !(run = response.more()).empty();) {
    if (!stamp_of(folder)) fail_unknown();
    store_.require_space(run.size());
    body.write(run);
  }
  body.sync();  // On a network file system, this is what shows it to other machines.
  JsonWriter json;
  json.begin_object().field("status", response.status).field("type", response.content_type);
  json.key("headers").begin_object();
  for (const auto& [name, value] : response.headers) json.field(name, value);
  TemporaryPath head = store_.new_temporary();
  File(head.path(), O_WRONLY | O_CREAT).write(json.end_object().end_object().take());
  head.rename_to(folder + "/head");
}

Response Jobs::status(std::string_view id) const {
  const std::string folder = folder_of(id);
  if (const std::optional<std::string> head = read_if_present(folder + "/head")) return saved_response(folder, *head);
  std::optional<std::string> written = read_if_present(folder + "/progress");
  if (!written || !store_.is_running(id.substr(0, kProcessDigits))) fail_unknown();
  written->resize(sizeof(Progress));
  return progress_response(id, Bytes(*written).read<Progress>(0, "the progress"));
}

void Jobs::cancel(std::string_view id) {
  const std::string folder = folder_of(id);
  if (!stamp_of(folder)) fail_unknown();
  remove_tree(folder);  // Its process notices, whichever that is.
}

void Jobs::tick() {
  std::unique_lock lock(mutex_);
  const std::list<std::shared_ptr<Running>> unfinished = running_;
  lock.unlock();
  for (const std::shared_ptr<Running>& running : unfinished) {
    const Progress progress{running->job.done(), running->job.total()};
    // A failure only leaves the progress behind the work.
    std::ignore = pwrite(running->progress.descriptor(), &progress, sizeof(progress), 0);
    if (access(running->progress.path().c_str(), F_OK) != 0) running->job.cancel();
  }
  remove_old_results();
}

void Jobs::remove_old_results() {
  std::vector<TemporaryPath> old;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  const auto oldest_kept = std::chrono::steady_clock::now() - kResultLife;
  while (finished_.size() > kMaxResults || (!finished_.empty() && finished_.front().first < oldest_kept)) {
    old.emplace_back(std::move(finished_.front().second));
    finished_.pop_front();
  }
}

}  // namespace weighbridge
