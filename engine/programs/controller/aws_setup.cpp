#include <stdexcept>
#include <utility>

#include "catalog/ec2/labels.hpp"
#include "net/encoding.hpp"
#include "programs/controller/providers.hpp"
#include "providers/aws/live/provider.hpp"

namespace nodesmith::program {
namespace {

Reader interval_into(Duration& target) {
  return [&target](const std::string& text) {
    duration_into(target)(text);
    if (target < std::chrono::minutes(1)) throw std::invalid_argument("a duration of 1m or more");
  };
}

Reader fraction_into(double& target) {
  return [&target](const std::string& text) {
    number_into(target)(text);
    if (target >= 1) throw std::invalid_argument("a fraction below 1, such as 0.075");
  };
}

Reader url_into(std::string& target) {
  return [&target](const std::string& text) {
    if (!text.empty() && !text.starts_with("https://") && !text.starts_with("http://"))
      throw std::invalid_argument("a URL that starts with https://");
    target = text;
  };
}

class AwsSetup final : public ProviderSetup {
 public:
  [[nodiscard]] std::string name() const override { return "aws"; }
  [[nodiscard]] const ApiResource& node_class() const override { return aws::kNodeClassResource; }

  [[nodiscard]] std::vector<FlagSpec> flags() override {
    constexpr int kMostInterfaces = 1000;
    return {
        {"cluster-name", "NAME", "", "The EKS cluster (required)", text_into(settings_.cluster_name)},
        {"cluster-uid", "UID", "", "The uid of its namespace kube-system, where EKS cannot confirm the name",
         text_into(settings_.cluster_uid)},
        {"cluster-endpoint", "URL", "", "Where nodes reach the API server (default: as EKS says)",
         url_into(settings_.cluster_endpoint)},
        {"cluster-ca-bundle", "BASE64", "", "What nodes verify it with (default: as the controller does)",
         text_into(settings_.cluster_ca_bundle)},
        {"interruption-queue", "NAME", "", "The SQS queue of interruption events",
         text_into(settings_.interruption_queue)},
        {"vm-memory-overhead-percent", "FRACTION", "0.075",
         "The memory taken to be lost, until a node shows its own",
         fraction_into(settings_.overheads.memory_share)},
        {"reserved-enis", "N", "0", "Network interfaces that give pods no addresses",
         integer_into(settings_.overheads.reserved_interfaces, 0, kMostInterfaces)},
        {"isolated-vpc", "", "", "Ask no price list, and clean up no instance profile",
         boolean_into(settings_.isolated_vpc)},
        {"eks-control-plane", "", "", "Take the Kubernetes version from EKS",
         boolean_into(settings_.eks_control_plane)},
        {"disable-dry-run", "", "", "Validate EC2NodeClasses without a dry run of a launch",
         boolean_into(disable_dry_run_)},
        {"enable-zonal-shift", "", "", "Launch nothing in a zone that traffic is shifted from",
         boolean_into(settings_.zonal_shift)},
        {"ami-refresh-interval", "TIME", "1m", "How often AMIs are looked up",
         interval_into(settings_.image_refresh)},
        {"subnet-refresh-interval", "TIME", "1m", "How often subnets are looked up",
         interval_into(settings_.subnet_refresh)},
        {"aws-feature-gates", "NAME=BOOL,...", "", "No effect: NodeClassCEL is not supported",
         [](const std::string&) {}},
    };
  }

  [[nodiscard]] std::vector<kube::Permission> permissions() const override {
    return {{"patch", aws::kNodeClassResource}, {"patch", aws::kNodeClassResource, "status"}};
  }

  [[nodiscard]] std::vector<std::string_view> node_claim_keys() const override {
    return {label::kRegion, aws::kZoneIdLabel};
  }

  void prepare(Telemetry& /*telemetry*/) override {
    if (settings_.cluster_name.empty()) throw InputError({}, "--provider aws needs --cluster-name");
  }

  void connect(const ProviderContext& context, Connected done) override {
    settings_.validate_by_dry_run = !disable_dry_run_;
    settings_.reserved_capacity = context.settings.gates.reserved_capacity;
    const kube::Config& config = context.config;
    const std::string authority = config.authority();
    if (settings_.cluster_ca_bundle.empty()) settings_.cluster_ca_bundle = net::to_base64(authority);
    const bool verified = config.tls.verify && config.server.starts_with("https://");
    settings_.api_server = {config.server, verified ? authority : ""};
    settings_.read_api = [&api = context.api](const std::string& path, const auto& answer) {
      api.send({.path = path, .priority = kube::CallPriority::kExempt}, [answer](kube::ApiReply reply) {
        answer(reply.ok() ? std::optional(std::move(reply.body)) : std::nullopt);
      });
    };
    connecting_ = aws::make_provider(settings_, aws::process_variables(), context.http, context.cluster,
                                     context.clock, context.telemetry);
    connecting_->connect([this, done = std::move(done)](const std::optional<std::string>& error) {
      error ? done(nullptr, *error) : done(std::move(connecting_), "");
    });
  }

 private:
  aws::AwsSettings settings_;
  bool disable_dry_run_ = false;
  std::unique_ptr<aws::Ec2Provider> connecting_;
};

}  // namespace

std::shared_ptr<ProviderSetup> make_aws_setup() { return std::make_shared<AwsSetup>(); }

}  // namespace nodesmith::program
