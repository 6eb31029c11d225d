#include "kube/watcher.hpp"

#include <algorithm>
#include <utility>

#include "kube/json.hpp"
#include "kube/list.hpp"
#include "kube/paths.hpp"
#include "model/text.hpp"

namespace nodesmith::kube {
namespace {

using std::chrono::seconds;

// A quiet resource sends nothing, not even bookmarks. So the server is asked to end each watch soon, and one
// that outlasts that has stalled.
constexpr int kShortestWatchSeconds = 45;
constexpr Duration kOverdue = seconds(10);
constexpr Duration kHealthyAfter = seconds(1);
constexpr Duration kFirstPause(200);
constexpr Duration kLongestPause = seconds(5);
constexpr int kGone = 410;

}  // namespace

Watcher::Watcher(Kind kind, Cache& cache, Client& client, Telemetry& telemetry)
    : kind_(kind),
      cache_(cache),
      client_(client),
      telemetry_(telemetry),
      dice_(static_cast<unsigned>(client.clock().now().time_since_epoch().count()) +
            static_cast<unsigned>(kind)) {}

void Watcher::start(std::function<void()> synced) {
  synced_ = std::move(synced);
  ++epoch_;
  relist();
}

void Watcher::relist() {
  version_.clear();
  listed_.clear();
  list(client_, cache_.resource(kind_),
       {.on_item =
            [this](Field item) {
              if (item.is_map()) listed_.insert(text_at(item["metadata"], "uid"));
              store(item, /*deleted=*/false);
            },
        .on_end =
            [this](std::string version) {
              version_ = std::move(version);
              cache_.keep_only(kind_, std::exchange(listed_, {}), parse_integer(version_).value_or(0));
              cache_.set_behind(kind_, false);
              watch();
              if (synced_) std::exchange(synced_, {})();
            },
        .on_failure =
            [this](const Reply& reply) {
              retry(reply.status == kGone
                        ? ""
                        : explain(reply, client_, "list " + full_name(cache_.resource(kind_))));
            },
        .is_wanted = [this, epoch = epoch_] { return epoch == epoch_; }});
}

void Watcher::watch() {
  unfinished_line_ = {};
  stream_error_.clear();
  const seconds span(kShortestWatchSeconds + (dice_() % kShortestWatchSeconds));
  client_.send(
      {.path = concat(collection_path(cache_.resource(kind_)), "?watch=true&allowWatchBookmarks=true",
                      "&resourceVersion=", escaped(version_), "&timeoutSeconds=", span.count()),
       .lane = Lane::kExpress,
       .timeout = span + kOverdue,
       .on_data = [this, epoch = epoch_](std::string_view data) { return epoch == epoch_ && take(data); }},
      [this, epoch = epoch_, started = client_.clock().now()](const Reply& reply) {
        if (epoch == epoch_) resume(reply, started);
      });
}

bool Watcher::take(std::string_view data) {
  for (std::size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
    const std::string line = std::exchange(unfinished_line_, {}).append(data.substr(0, end));
    data.remove_prefix(end + 1);
    if (!line.empty() && !take_event(line)) {
      version_.clear();
      return false;
    }
  }
  unfinished_line_ += data;
  return true;
}

bool Watcher::take_event(std::string_view line) {
  const auto event = parse_object(line);
  if (!event || !event->root()["object"].is_map()) {
    stream_error_ = "an event cannot be read";
    return false;
  }
  const std::string type = text_at(event->root(), "type");
  const Field object = event->root()["object"];
  if (type == "ERROR") {
    if (parse_integer(text_at(object, "code")) != kGone) stream_error_ = text_at(object, "message");
    return false;
  }
  if (type != "BOOKMARK") store(object, type == "DELETED");
  if (std::string version = text_at(object["metadata"], "resourceVersion"); !version.empty())
    version_ = std::move(version);
  return true;
}

void Watcher::store(Field object, bool deleted) {
  std::string fault;
  try {
    if (deleted) return cache_.erase(kind_, object);
    fault = cache_.put(kind_, object);
  } catch (const InputError& error) {
    fault = error.what();
  }
  if (fault.empty()) return;
  const Field metadata = object.is_map() ? object["metadata"] : object;
  telemetry_.log(
      LogLevel::kError, "cache", "ignoring what cannot be read of an object",
      {{cache_.resource(kind_).kind, Named{text_at(metadata, "name"), text_at(metadata, "namespace")}},
       {"error", std::move(fault)}});
}

void Watcher::resume(const Reply& reply, Time started) {
  // 504: the version is ahead of the server, as after a restore.
  if (reply.status == kGone || reply.status == 504) version_.clear();
  const bool lasted = client_.clock().now() - started >= kHealthyAfter;
  if (lasted && reply.ok()) failures_ = 0;
  if (lasted && reply.ok() && !version_.empty()) {
    cache_.set_behind(kind_, false);
    return watch();
  }

  const std::string action = "watch " + full_name(cache_.resource(kind_));
  if (!stream_error_.empty()) return retry(concat("cannot ", action, ": ", stream_error_));
  retry(reply.ok() || reply.status == kGone ? "" : explain(reply, client_, action));
}

void Watcher::retry(const std::string& trouble) {
  cache_.set_behind(kind_, true);
  const Duration most = std::min(kFirstPause * (1 << std::min(failures_++, 8)), kLongestPause);
  if (!trouble.empty()) {
    // A stream that breaks once is ordinary, and one that stays broken need not fill the log.
    const bool loud = failures_ % 12 == 3;
    telemetry_.log(loud ? LogLevel::kError : LogLevel::kDebug, "cache", "watch interrupted, retrying",
                   {{"resource", full_name(cache_.resource(kind_))}, {"error", trouble}});
  }
  client_.clock().after((most / 2) + Duration(dice_() % (most.count() / 2)), [this, epoch = epoch_] {
    if (epoch != epoch_) return;
    if (version_.empty()) return relist();
    watch();
    // A resumed watch sends what was missed at once, and nothing marks the end of that.
    client_.clock().after(kHealthyAfter, [this, epoch, failures = failures_] {
      if (epoch == epoch_ && failures == failures_) cache_.set_behind(kind_, false);
    });
  });
}

}  // namespace nodesmith::kube
