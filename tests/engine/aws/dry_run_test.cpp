#include "catalog/ec2/labels.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using ::testing::StartsWith;

class ClassDryRun : public ::testing::Test, public AwsWorld {
 protected:
  // A policy that refuses a launch, real or dry, if any of its fields is so.
  void deny_where(const std::function<bool(const std::string& field, const std::string& value)>& is_denied) {
    aws.fault = [=](const AwsRequest& request) {
      const bool launches = request.action == "CreateFleet" || request.action == "RunInstances";
      const bool denied = launches && std::ranges::any_of(request.fields, [&](const auto& field) {
                            return is_denied(field.first, field.second);
                          });
      return denied ? InjectedFault{InjectedFault::Kind::kRefused, "UnauthorizedOperation", "No."}
                    : InjectedFault();
    };
  }
  void allow_only_types(const std::string& prefix) {
    deny_where([=](const std::string& field, const std::string& value) {
      return field.ends_with("InstanceType") && !value.starts_with(prefix);
    });
  }
  void run(std::string_view requirements, std::string_view spec = "") {
    apply_class(spec);
    apply_pool(requirements);
    apply_pods(1);
    start();
    run_for(2min);
  }
};

TEST_F(ClassDryRun, ItIsOfATypeThatThePoolAllows) {
  allow_only_types("m6i.");

  run(among("karpenter.k8s.aws/instance-family", "m6i"));

  EXPECT_EQ(condition("Ready"), "True");
  EXPECT_EQ(running_pods(), 1);
}

TEST_F(ClassDryRun, ItHasThePoolsTenancy) {
  deny_where([this](const std::string& field, const std::string& value) {
    return field.ends_with("LaunchTemplateName") &&
           aws.templates.at(value)["LaunchTemplateData.Placement.Tenancy"] != "dedicated";
  });

  run(among(aws::kTenancyLabel, "dedicated"));

  EXPECT_EQ(running_pods(), 1);
}

TEST_F(ClassDryRun, OneSubnetThatPassesIsEnough) {
  deny_where([](const std::string& field, const std::string& value) {
    return field.ends_with("SubnetId") && value != "subnet-c";
  });

  run("");

  EXPECT_EQ(condition("Ready"), "True");
}

TEST_F(ClassDryRun, ARefusalNamesTheFlagAndIsWithdrawnAsSoonAsAPoolPasses) {
  allow_only_types("m6i.");
  run(of_type("c5.large"));
  EXPECT_THAT(condition("ValidationSucceeded"), AllOf(StartsWith("False CreateFleetAuthCheckFailed"),
                                                      HasSubstr("c5.large"), HasSubstr("--disable-dry-run")));

  apply_pool(of_type("m6i.large"));
  run_for(3s);

  EXPECT_EQ(condition("Ready"), "True");
}

TEST_F(ClassDryRun, APolicyThatDoesNotKnowOurTagIsFound) {
  deny_where([](const std::string& field, const std::string& value) {
    return field.ends_with(".Key") && value.starts_with("nodesmith.io/");
  });

  run("");

  EXPECT_THAT(condition("ValidationSucceeded"),
              AllOf(StartsWith("False"), HasSubstr("nodesmith.io/launch-token")));
  EXPECT_THAT(aws.sent("CreateFleet"), IsEmpty());
}

std::string many_tags(int count) {
  std::string tags;
  for (int index = 0; index < count; ++index) tags += concat("key", index, ": a, ");
  return concat("tags: {", tags, "}");
}

TEST_F(ClassDryRun, AClassMayHaveAsManyTagsAsFitBesideOurs) {
  run("", many_tags(45));
  EXPECT_THAT(aws.sent("CreateFleet").at(0).tags("TagSpecification.1.Tag"), SizeIs(50));

  apply_class(many_tags(46));
  run_for(3s);
  EXPECT_THAT(condition("ValidationSucceeded"), StartsWith("False TagValidationFailed: spec.tags: has 46"));
}

TEST_F(ClassDryRun, ADryRunLogsWhatWouldKeepAClassFromBeingReady) {
  core.dry_run = true;

  run("", many_tags(46));

  EXPECT_THAT(log.errors, Contains(HasSubstr("spec.tags: has 46")).Times(1));
}

}  // namespace
}  // namespace nodesmith::testing
