#include "kube/watcher.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/paths.hpp"
#include "net/encoding.hpp"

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
constexpr std::size_t kLargestPage = 4000;
constexpr seconds kStreamedListSpan(300);
// A server from before streaming lists takes the request for a plain watch, and never marks an end.
constexpr Duration kStreamedListSilence = seconds(10);

// The server may have been restored from a backup meanwhile. It would then accept a watch from a version
// that it has not reached, and say nothing until it has.
bool server_was_down(const ApiReply& reply) {
  return (reply.status == 0 && reply.signed_in && !reply.cut_short) ||
         (reply.status >= 502 && reply.status <= 504);
}

}  // namespace

Watcher::Watcher(Kind kind, Cache& cache, ApiClient& client, Telemetry& telemetry)
    : kind_(kind),
      resource_(cache.resource(kind)),
      cache_(cache),
      client_(client),
      telemetry_(telemetry),
      random_(static_cast<unsigned>(client.clock().now().time_since_epoch().count()) +
              static_cast<unsigned>(kind)) {}

void Watcher::start(std::function<void()> synced) {
  synced_ = std::move(synced);
  ++epoch_;
  streaming_ = false;
  relist();
}

void Watcher::begin_list() {
  may_be_restored_ = false;
  version_.clear();
  listed_.clear();
  list_started_ = client_.clock().now();
  cache_.begin_list(kind_);
}

// Most kinds fit in a page. One that does not is streamed, where the server can do that.
void Watcher::relist() {
  begin_list();
  list(client_, resource_,
       {.on_item = [this](Field item) { store(item, /*deleted=*/false); },
        .on_end =
            [this](std::string version) {
              end_list(std::move(version));
              watch();
              tell_synced();
            },
        .on_failure =
            [this](const ApiReply& reply) {
              if (reply.status != kGone)
                return retry(explain(reply, client_, "list " + full_name(resource_)));
              speed_up_lists();
              retry("");
            },
        .is_wanted = [this, epoch = epoch_] { return epoch == epoch_; },
        .wants_next_page =
            [this] {
              if (!may_stream_ || listed_.size() < kPageSize) return true;
              stream_list();
              return false;
            },
        .page_size = page_size_});
}

// The objects come as the first events of the watch, so there is no version that could grow too old.
void Watcher::stream_list() {
  begin_list();
  streaming_ = true;
  ++epoch_;
  watch();
  expect_progress();
}

void Watcher::expect_progress() {
  client_.clock().after(kStreamedListSilence, [this, epoch = epoch_, count = listed_.size()] {
    if (epoch != epoch_ || !streaming_) return;
    if (listed_.size() > count) return expect_progress();
    give_up_streaming();
  });
}

void Watcher::give_up_streaming() {
  ++epoch_;
  streaming_ = may_stream_ = false;
  relist();
}

void Watcher::end_list(std::string version) {
  streaming_ = false;
  version_ = std::move(version);
  cache_.keep_only(kind_, std::exchange(listed_, {}), parse_integer(version_).value_or(0));
  // A list shows the moment at which it began.
  after_long_list_ = client_.clock().now() - list_started_ >= kHealthyAfter;
  cache_.set_behind(kind_, after_long_list_);
  if (after_long_list_) await_catch_up();
}

void Watcher::tell_synced() {
  if (synced_) std::exchange(synced_, {})();
}

// The server forgot the list's version before the list was through.
void Watcher::speed_up_lists() {
  may_stream_ = true;
  page_size_ = std::min(4 * page_size_, kLargestPage);
}

void Watcher::watch() {
  unfinished_line_ = {};
  stream_error_.clear();
  const seconds span =
      streaming_ ? kStreamedListSpan : seconds(kShortestWatchSeconds + (random_() % kShortestWatchSeconds));
  const std::string from = streaming_ ? "sendInitialEvents=true&resourceVersionMatch=NotOlderThan"
                                      : "resourceVersion=" + net::percent_encoded(version_);
  client_.send(
      {.path = concat(collection_path(resource_), "?watch=true&allowWatchBookmarks=true&", from,
                      "&timeoutSeconds=", span.count()),
       .priority = CallPriority::kExempt,
       .timeout = span + kOverdue,
       .on_data = [this, epoch = epoch_](std::string_view data) { return epoch == epoch_ && take(data); }},
      [this, epoch = epoch_, started = client_.clock().now()](const ApiReply& reply) {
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
  const Field metadata = object["metadata"];
  std::string version = text_at(metadata, "resourceVersion");
  if (version.empty()) return true;
  if (!streaming_) {
    version_ = std::move(version);
  } else if (type == "BOOKMARK" && text_at(metadata["annotations"], "k8s.io/initial-events-end") == "true") {
    end_list(std::move(version));
    // Not in the middle of the stream, since it may start over.
    client_.clock().after({}, [this, epoch = epoch_] {
      if (epoch == epoch_) tell_synced();
    });
  }
  return true;
}

void Watcher::store(Field object, bool deleted) {
  const bool listing = version_.empty();
  if (listing && object.is_map()) listed_.insert(text_at(object["metadata"], "uid"));
  std::string message;
  try {
    if (deleted) return cache_.erase(kind_, object);
    message = listing ? cache_.put_listed(kind_, object) : cache_.put(kind_, object);
  } catch (const InputError& error) {
    message = error.what();
  }
  if (message.empty()) return;
  const Field metadata = object.is_map() ? object["metadata"] : object;
  telemetry_.error("cache", "ignoring what cannot be read of an object",
                   {{resource_.kind, Named{text_at(metadata, "name"), text_at(metadata, "namespace")}},
                    {"error", std::move(message)}});
}

void Watcher::resume(const ApiReply& reply, Time started) {
  if (streaming_) return give_up_streaming();
  if (reply.status == kGone || server_was_down(reply)) version_.clear();
  may_be_restored_ = reply.cut_short;
  const bool too_old = version_.empty() && stream_error_.empty() && (reply.ok() || reply.status == kGone);
  if (std::exchange(after_long_list_, false) && too_old) speed_up_lists();
  const bool lasted = client_.clock().now() - started >= kHealthyAfter;
  if (lasted && reply.ok()) failures_ = 0;
  if (lasted && reply.ok() && !version_.empty()) {
    cache_.set_behind(kind_, false);
    return watch();
  }

  const std::string action = "watch " + full_name(resource_);
  if (!stream_error_.empty()) return retry(concat("cannot ", action, ": ", stream_error_));
  retry(reply.ok() || reply.status == kGone ? "" : explain(reply, client_, action));
}

void Watcher::retry(const std::string& error) {
  cache_.set_behind(kind_, true);
  const Duration most = std::min(kFirstPause * (1 << std::min(failures_++, 8)), kLongestPause);
  if (!error.empty()) {
    // A stream that breaks once is ordinary, and one that stays broken need not fill the log.
    const bool loud = failures_ % 12 == 3;
    telemetry_.log(loud ? LogLevel::kError : LogLevel::kDebug, "cache", "watch interrupted, retrying",
                   {{"resource", full_name(resource_)}, {"error", error}});
  }
  client_.clock().after((most / 2) + Duration(random_() % (most.count() / 2)), [this, epoch = epoch_] {
    if (epoch != epoch_) return;
    if (version_.empty()) return relist();
    if (may_be_restored_) return check_version();
    watch();
    await_catch_up();
  });
}

// A watch that breaks off may be all that is seen of a restore, if another server answers at once.
void Watcher::check_version() {
  client_.send(
      {.path = collection_path(resource_) + "?limit=1", .priority = CallPriority::kExempt},
      [this, epoch = epoch_](const ApiReply& reply) {
        if (epoch != epoch_) return;
        if (server_was_down(reply)) version_.clear();
        const auto page = reply.ok() ? parse_object(reply.body) : std::nullopt;
        if (!page) return retry(explain(reply, client_, "list " + full_name(resource_)));
        may_be_restored_ = false;
        if (parse_integer(text_at(page->root()["metadata"], "resourceVersion")) < parse_integer(version_))
          return relist();
        watch();
        await_catch_up();
      });
}

// A watch sends what was missed at once, and nothing marks the end of that.
void Watcher::await_catch_up() {
  client_.clock().after(kHealthyAfter, [this, epoch = epoch_, failures = failures_] {
    if (epoch != epoch_ || failures != failures_) return;
    after_long_list_ = false;
    cache_.set_behind(kind_, false);
  });
}

}  // namespace nodesmith::kube
