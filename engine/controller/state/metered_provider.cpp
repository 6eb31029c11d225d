#include "controller/state/metered_provider.hpp"

#include <array>
#include <utility>

namespace nodesmith::controller {
namespace {

class Metered : public Provider {
 public:
  Metered(Provider& inner, Clock& clock, Telemetry& telemetry)
      : inner_(inner), clock_(clock), telemetry_(telemetry) {}

  [[nodiscard]] std::string_view name() const override { return inner_.name(); }
  void start(Start how) override { inner_.start(std::move(how)); }
  std::shared_ptr<const Catalog> catalog(const std::string& node_class) override {
    return inner_.catalog(node_class);
  }
  std::string drift(const NodeClaimRecord& claim) override { return inner_.drift(claim); }
  [[nodiscard]] std::vector<RepairPolicy> repair_policies() const override {
    return inner_.repair_policies();
  }
  [[nodiscard]] bool is_restricted_label(std::string_view key) const override {
    return inner_.is_restricted_label(key);
  }

  void launch(const NodeClaimRecord& claim, Done<Machine> done) override {
    inner_.launch(claim, timed("nodeclaim.lifecycle", "Create", std::move(done)));
  }
  void terminate(const MachineRef& machine, Done<std::monostate> done) override {
    inner_.terminate(machine, timed("node.termination", "Delete", std::move(done)));
  }
  void exists(const MachineRef& machine, Done<bool> done) override {
    inner_.exists(machine, timed("node.termination", "Get", std::move(done)));
  }
  void list(Done<std::vector<Machine>> done) override {
    inner_.list(timed("nodeclaim.garbagecollection", "List", std::move(done)));
  }

 private:
  template <typename Value>
  Done<Value> timed(const char* controller, const char* method, Done<Value> done) {
    return [this, controller, method, start = clock_.now(),
            done = std::move(done)](ProviderResult<Value> result) {
      constexpr std::array kErrors{"InsufficientCapacityError", "NodeClassNotReadyError",
                                   "NodeClaimNotFoundError", ""};
      MetricLabels labels{{"controller", controller}, {"method", method}, {"provider", std::string(name())}};
      telemetry_.observe("karpenter_cloudprovider_duration_seconds", labels,
                         in_seconds(clock_.now() - start));
      if (const auto* error = std::get_if<ProviderError>(&result)) {
        labels.emplace_back("error", kErrors.at(static_cast<std::size_t>(error->cause)));
        telemetry_.count("karpenter_cloudprovider_errors_total", labels);
      }
      done(std::move(result));
    };
  }

  Provider& inner_;
  Clock& clock_;
  Telemetry& telemetry_;
};

}  // namespace

std::unique_ptr<Provider> metered(Provider& provider, Clock& clock, Telemetry& telemetry) {
  return std::make_unique<Metered>(provider, clock, telemetry);
}

}  // namespace nodesmith::controller
