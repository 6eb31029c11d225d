#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/telemetry.hpp"
#include "providers/aws/api/client.hpp"
#include "providers/aws/live/settings.hpp"

// The annotations of EC2NodeClasses and of their NodeClaims.
namespace nodesmith::annotation {
inline constexpr std::string_view kClassHash = "karpenter.k8s.aws/ec2nodeclass-hash";
inline constexpr std::string_view kClassHashVersion = "karpenter.k8s.aws/ec2nodeclass-hash-version";
inline constexpr std::string_view kProfile = "karpenter.k8s.aws/instance-profile-name";
inline constexpr std::string_view kTagged = "karpenter.k8s.aws/tagged";
inline constexpr std::string_view kClusterTagged = "compatibility.karpenter.k8s.aws/cluster-name-tagged";
// The client token of the fleet that a claim's instance comes from; on the instance, a tag.
inline constexpr std::string_view kLaunchToken = "nodesmith.io/launch-token";
inline constexpr std::string_view kInstanceId = "nodesmith.io/instance-id";
// On a class that was taken over: `<Kubernetes version>,<time>`, for which its status keeps its images.
inline constexpr std::string_view kKeepImages = "nodesmith.io/keep-images";
}  // namespace nodesmith::annotation

namespace nodesmith::aws {

inline constexpr std::string_view kClassFinalizer = "karpenter.k8s.aws/termination";

inline constexpr std::string_view kClusterTag = "eks:eks-cluster-name";
inline constexpr std::string_view kOwnerTagPrefix = "kubernetes.io/cluster/";
inline constexpr std::string_view kNodeClaimTag = "karpenter.sh/nodeclaim";

// What a node needs to join the cluster. A part is empty while it is unknown.
struct ClusterFacts {
  std::string endpoint;
  std::string ca_bundle;
  std::string service_cidr;
  std::string why_no_cidr;
  std::string dns_address;
  std::string version;  // `1.33`.
  std::string arn;

  [[nodiscard]] bool is_ipv6() const {
    return (dns_address.empty() ? service_cidr : dns_address).find(':') != std::string::npos;
  }
};

// What tells the cluster that we are talking to from others. See identity.hpp.
struct ClusterIdentity {
  struct FromEks {
    std::string endpoint;
    std::string authority;  // In PEM.
    std::string issuer;
  };

  std::string uid;     // Of the namespace kube-system, which is made with the cluster and cannot be deleted.
  Time created;        // Likewise.
  std::string issuer;  // Of its service accounts' tokens. Empty if unknown.
  std::optional<FromEks> named;  // The cluster that has our name in EKS, if EKS has said.
  // That is our cluster. EKS keeps names unique in a region, so no other that exists has our tags.
  bool confirmed_by_eks = false;
};

// What all parts of the provider share. discover_cluster() fills in `facts` and identify_cluster()
// `identity`, before any part is started; `read_only` and `on_change` are set by the provider's start().
class AwsContext {
 public:
  AwsContext(AwsSettings given, Variables variables, net::Http& http, Cluster& the_cluster, Clock& the_clock,
             Telemetry& the_telemetry);

  const AwsSettings settings;
  AwsClient client;
  Cluster& cluster;
  Clock& clock;
  Telemetry& telemetry;
  ClusterFacts facts;
  ClusterIdentity identity;
  bool read_only = false;
  std::function<void()> on_change;

  [[nodiscard]] const Cache& cache() const { return cluster.cache(); }

  // Tells the controller, soon and once, that catalogs or drift may have changed.
  void announce_change();
  // Gives `read` a document of the API server's, if it can be had, and then runs `done`.
  void read_api(const std::string& path, Reader read, Completion done);
  // Logs an error, unless one of its kind was logged lately.
  void log_error(std::string_view doing, const Outcome& error);

  // Runs `task` after `first`, and again `period` after each time that it is done, or within five minutes
  // if it failed. `doing` must be a literal.
  using Task = std::function<void(const Completion&)>;
  void repeat(std::string_view doing, Duration first, Duration period, Task task);

  // Those that mark a resource as this cluster's, over `own`.
  [[nodiscard]] Labels tags_for(Labels own, const std::string& node_class) const;

 private:
  bool change_pending_ = false;
  std::map<std::string, Time> logged_until_;
};

// The instance in `aws:///ZONE/ID`; empty if the provider id is of another form.
[[nodiscard]] std::string instance_id_of(std::string_view provider_id);
// The instance that a claim has been given, even if its status does not say so yet.
[[nodiscard]] std::string instance_id_of(const NodeClaimRecord& claim);

}  // namespace nodesmith::aws
