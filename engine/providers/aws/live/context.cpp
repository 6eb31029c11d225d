#include "providers/aws/live/context.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"

namespace nodesmith::aws {

using namespace std::chrono_literals;

AwsContext::AwsContext(AwsSettings given, Variables variables, net::Http& http, Cluster& the_cluster,
                       Clock& the_clock, Telemetry& the_telemetry)
    : settings(std::move(given)),
      client(std::move(variables), http, the_clock, the_telemetry),
      cluster(the_cluster),
      clock(the_clock),
      telemetry(the_telemetry),
      facts{settings.cluster_endpoint, settings.cluster_ca_bundle} {}

void AwsContext::announce_change() {
  if (!on_change || std::exchange(change_pending_, true)) return;
  clock.after(0s, [this] {
    change_pending_ = false;
    on_change();
  });
}

void AwsContext::read_api(const std::string& path, Reader read, Completion done) {
  settings.read_api(
      path, [this, path, read = std::move(read), done = std::move(done)](std::optional<std::string> body) {
        try {
          if (body) read(read_json(std::move(*body)).root());
        } catch (const InputError& error) {
          log_error("reading from the API server", Error{.message = concat(path, ": ", error.what())});
        }
        done(std::nullopt);
      });
}

void AwsContext::log_error(std::string_view doing, const Outcome& error) {
  constexpr Duration kQuiet = 30min;
  if (!error) return;
  std::erase_if(logged_until_, [this](const auto& entry) { return entry.second <= clock.now(); });
  const std::string kind = error->action.empty() ? error->message : concat(error->action, ' ', error->code);
  if (!logged_until_.emplace(kind, clock.now() + kQuiet).second) return;
  telemetry.error("aws", concat("failed ", doing), {{"error", error->text()}});
}

void AwsContext::repeat(std::string_view doing, Duration first, Duration period, Task task) {
  clock.after(first, [=, this, task = std::move(task)] {
    task([=, this](const Outcome& error) {
      log_error(doing, error);
      repeat(doing, error && !error->is_denial() ? std::min<Duration>(period, 5min) : period, period, task);
    });
  });
}

Labels AwsContext::tags_for(Labels own, const std::string& node_class) const {
  own[concat(kOwnerTagPrefix, settings.cluster_name)] = "owned";
  own[kClusterTag] = settings.cluster_name;
  own[kNodeClassLabel] = node_class;
  return own;
}

std::string instance_id_of(std::string_view provider_id) {
  const std::string_view id = provider_id.substr(provider_id.rfind('/') + 1);
  return std::string(provider_id.starts_with("aws://") && id.starts_with("i-") ? id : "");
}

std::string instance_id_of(const NodeClaimRecord& claim) {
  const std::string& provider_id = claim.status.provider_id;
  return provider_id.empty() ? claim.meta.annotations.get(annotation::kInstanceId)
                             : instance_id_of(provider_id);
}

}  // namespace nodesmith::aws
