#include "kube/snapshot_fields.hpp"

#include <gtest/gtest.h>

namespace nodesmith::kube {
namespace {

TEST(SnapshotFields, EveryKindThatIsReadHasAnAllowList) {
  const std::vector<ApiResource> resources = snapshot_resources();

  ASSERT_FALSE(resources.empty());
  for (const ApiResource& resource : resources)
    EXPECT_TRUE(snapshot_fields(resource.kind)["metadata"]["name"]) << resource.kind;
}

}  // namespace
}  // namespace nodesmith::kube
