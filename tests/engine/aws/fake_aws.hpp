#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "catalog/ec2/facts.hpp"
#include "model/labels.hpp"
#include "net/http.hpp"
#include "providers/aws/api/environment.hpp"

// AWS in this process: it opens no socket. With NODESMITH_AWS_REQUESTS set, each distinct request is appended
// to that file, for tests/python/test_aws_requests.py to check against botocore.
namespace nodesmith::testing {

struct AwsRequest {
  std::string action;  // Or the path, for credentials and metadata.
  std::map<std::string, std::string> fields;
  net::Request raw;

  [[nodiscard]] std::string operator[](const std::string& name) const;
  [[nodiscard]] std::vector<std::string> list(const std::string& prefix,
                                              const std::string& suffix = "") const;
  [[nodiscard]] Labels tags(const std::string& prefix) const;
  [[nodiscard]] std::string header(const std::string& name) const;
};

// What goes wrong with one request.
struct InjectedFault {
  enum class Kind : std::uint8_t { kNone, kRefused, kNeverArrives, kReplyLost, kFailsAfterwards };

  Kind kind = Kind::kNone;
  std::string code;  // If refused.
  std::string message;
  Duration delay = std::chrono::milliseconds(20);  // Until it arrives.
};

struct FakeInstance {
  std::string id;
  std::string type = "m5.large";
  std::string zone = "us-east-1a";
  std::string subnet;
  std::string image;
  std::string state = "running";
  std::string reservation;
  std::string token;
  std::string template_name;
  bool spot = false;
  bool is_protected = false;
  std::vector<std::string> groups;
  Labels tags;
  Time launched;
  Time restarted;
  Time visible;
  std::string status;  // XML for DescribeInstanceStatus.

  [[nodiscard]] bool is_alive() const { return state != "terminated" && state != "shutting-down"; }
};

// A subnet, a security group, an image, a reservation or a placement group.
struct FakeResource {
  Labels fields;  // By their names in replies.
  Labels tags;
};

class FakeAws {
 public:
  // Three zones with a subnet in each, a security group, AL2023 images, and a few dozen types.
  explicit FakeAws(Clock& clock);

  std::map<std::string, std::vector<FakeResource>> resources;  // By the action that describes them.
  std::map<std::string, FakeInstance> instances;
  std::map<std::string, AwsRequest> templates;
  std::map<std::string, std::string> parameters;
  std::map<std::string, Labels> profiles;  // With `Path` and `Role`.
  std::deque<std::string> queue;
  std::string impaired_zone;  // While there is one, only instances of other zones can be described, by id.
  std::string cluster_authority = "CA";  // What EKS gives, before base64.
  std::string zonal_shifts = "[]";
  double price_factor = 1;  // On the embedded prices.
  std::size_t page_size = 10;
  std::vector<std::size_t> types;  // Those that it sells, as positions in the embedded facts.

  std::function<InjectedFault(const AwsRequest&)> fault;
  // How many of `wanted` instances of an offer are available, and the error for the rest.
  std::function<int(const std::string& type, const std::string& zone, int wanted)> available;
  std::function<bool(const std::string& market, const std::string& type)> is_over_quota;
  std::string shortage_code = "InsufficientInstanceCapacity";
  std::function<Duration()> listing_lag;
  bool honours_tokens = true;
  Duration key_lifetime = std::chrono::hours(1);
  std::function<void(const FakeInstance&)> on_launch;
  std::function<void(const FakeInstance&)> on_terminate;

  std::vector<AwsRequest> requests;

  [[nodiscard]] std::vector<AwsRequest> sent(const std::string& action) const;
  [[nodiscard]] std::vector<FakeInstance> alive() const;
  void add_image(const std::string& id, const std::string& arch, const std::string& created,
                 Labels tags = {});
  void sell_families(const std::set<std::string>& families);  // In every size, and nothing else.
  void revoke_keys() { keys_.clear(); }
  // For a client that gets its keys as a pod does with Pod Identity.
  [[nodiscard]] static aws::Variables variables();

  // Replies come through `clock`, so a process that has crashed hears none. Its requests still arrive.
  class Connection final : public net::Http {
   public:
    Connection(FakeAws& aws, Clock& clock) : aws_(aws), clock_(clock) {}
    void send(net::Request request, std::function<void(net::Response)> done) override;

   private:
    FakeAws& aws_;
    Clock& clock_;
  };

 private:
  struct Fleet {
    std::string request;
    std::string reply;
  };

  [[nodiscard]] net::Response serve(const AwsRequest& request);
  [[nodiscard]] std::optional<net::Response> serve_keys(const AwsRequest& request);
  [[nodiscard]] std::optional<net::Response> serve_json(const AwsRequest& request);
  [[nodiscard]] std::optional<net::Response> serve_iam(const AwsRequest& request);
  [[nodiscard]] net::Response serve_ec2(const AwsRequest& request);
  [[nodiscard]] net::Response serve_templates(const AwsRequest& request);
  [[nodiscard]] double price_of(const aws::TypeFacts& type) const;
  [[nodiscard]] net::Response describe_market(const AwsRequest& request) const;
  [[nodiscard]] net::Response describe_resources(const AwsRequest& request);
  [[nodiscard]] net::Response describe_instances(const AwsRequest& request) const;
  [[nodiscard]] net::Response create_fleet(const AwsRequest& request);
  [[nodiscard]] std::string launch(const AwsRequest& request, const std::string& offer,
                                   const AwsRequest& from);
  [[nodiscard]] net::Response terminate(const AwsRequest& request);
  [[nodiscard]] net::Response page(const AwsRequest& request, const std::string& set,
                                   const std::vector<std::string>& all) const;

  Clock& clock_;
  std::map<std::string, Time> keys_;  // Until when each is good.
  std::map<std::string, Fleet> fleets_;
  std::map<std::string, std::pair<std::string, Time>> unacknowledged_;
  int serial_ = 0;
};

[[nodiscard]] std::string xml(const std::string& name, const std::string& content);
[[nodiscard]] net::Response refusal(const AwsRequest& request, const std::string& code,
                                    const std::string& message = "no");
[[nodiscard]] std::vector<std::size_t> usual_types();

}  // namespace nodesmith::testing
