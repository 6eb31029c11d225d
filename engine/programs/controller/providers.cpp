#include "programs/controller/providers.hpp"

#include "base/text.hpp"
#include "catalog/file/reader.hpp"
#include "catalog/kwok/catalog.hpp"
#include "providers/kwok/provider.hpp"

namespace nodesmith::program {
namespace {

class KwokSetup final : public ProviderSetup {
 public:
  [[nodiscard]] std::string name() const override { return "kwok"; }
  [[nodiscard]] const ApiResource& node_class() const override { return kwok::kNodeClassResource; }

  [[nodiscard]] std::vector<FlagSpec> flags() override {
    return {{"instance-types-file-path", "FILE", "", "Instance types in place of the 144 built-in ones",
             text_into(file_)}};
  }

  [[nodiscard]] std::vector<kube::Permission> permissions() const override {
    return {{"create", resource_of(Kind::kNode)}};
  }

  void prepare(Telemetry& telemetry) override {
    Notices notices;
    try {
      catalog_ = std::make_shared<const Catalog>(
          file_.empty() ? kwok::generated_catalog() : kwok::read_catalog(Source::of_path(file_), notices));
    } catch (const InputError& error) {
      throw InputError({}, concat("--instance-types-file-path: ", error.what(),
                                  " (mend the file, or leave the flag out to use the built-in types)"));
    }
    for (const Notice& notice : notices.list())
      telemetry.info("", describe(notice.location, notice.text), {});
  }

  void connect(const ProviderContext& context, Connected done) override {
    done(kwok::make_provider(catalog_, context.cluster, context.clock), "");
  }

 private:
  std::string file_;
  std::shared_ptr<const Catalog> catalog_;
};

}  // namespace

std::vector<std::shared_ptr<ProviderSetup>> all_providers() {
  std::vector<std::shared_ptr<ProviderSetup>> providers{std::make_shared<KwokSetup>()};
#ifndef WITHOUT_AWS
  providers.push_back(make_aws_setup());
#endif
  return providers;
}

}  // namespace nodesmith::program
