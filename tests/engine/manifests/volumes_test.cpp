#include "reading.hpp"

namespace nodesmith::reading {
namespace {

NodeTerms in_zone(const std::string& zone) {
  return {Requirements::equal_to({{std::string(label::kZone), zone}})};
}

std::string storage_class(std::string_view metadata, std::string_view mode = "WaitForFirstConsumer") {
  return object("StorageClass", metadata,
                concat("provisioner: kubernetes.io/aws-ebs, volumeBindingMode: ", mode,
                       ", allowedTopologies: [{matchLabelExpressions: [{key: topology.ebs.csi.aws.com/zone, "
                       "values: [a]}]}]"));
}

std::string volume(std::string_view name, std::string_view zone, std::string_view spec = "") {
  return object(
      "PersistentVolume", concat("name: ", name),
      concat("spec: {csi: {driver: disk}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: "
             "[{key: topology.kubernetes.io/zone, operator: In, values: [",
             zone, "]}]}]}}, ", spec, "}"));
}

// Pod p and its claim, data.
std::string claiming(std::string_view spec, std::string_view metadata = "") {
  return pod("name: p", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]") +
         object("PersistentVolumeClaim", concat("name: data, ", metadata), concat("spec: {", spec, "}"));
}

std::string stateful_set(int replicas, std::string_view claim_spec) {
  return workload("StatefulSet", "db",
                  concat("replicas: ", replicas, ", volumeClaimTemplates: [{metadata: {name: data}, spec: {",
                         claim_spec, "}}]"));
}

TEST(Volumes, ABoundClaimTakesItsVolumesDriverAndAffinity) {
  EXPECT_THAT(shape_of(claiming("volumeName: v, accessModes: [ReadWriteOncePod]") + volume("v", "b")).volumes,
              ElementsAre(Volume{"data", "disk", in_zone("b"), true, false}));
}

TEST(Volumes, ZoneLabelsOfAnOlderVolumeHold) {
  const PodShape shape =
      shape_of(claiming("volumeName: v") +
               object("PersistentVolume", "name: v, labels: {failure-domain.beta.kubernetes.io/zone: a__b}",
                      "spec: {awsElasticBlockStore: {}}"));
  EXPECT_THAT(shape.volumes,
              ElementsAre(Volume{
                  "data", "ebs.csi.aws.com", {{{std::string(label::kZone), Operator::kIn, {"a", "b"}}}}}));
}

TEST(Volumes, AnUnboundClaimFollowsTheDefaultClass) {
  const std::string classes =
      storage_class("name: a", "Immediate") +
      storage_class("name: b, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}");
  EXPECT_THAT(shape_of(claiming("") + classes).volumes,
              ElementsAre(Volume{"data", "ebs.csi.aws.com", in_zone("a"), false, true}));
  EXPECT_FALSE(
      shape_of(claiming("accessModes: [ReadWriteMany]") + classes).volumes.at(0).settles_in_one_zone);
}

TEST(Volumes, WithNoStorageClassInTheInputADefaultOneIsAssumedAloud) {
  const Manifests manifests = read(claiming(""));
  EXPECT_EQ(manifests.problem.shapes.at(0).unschedulable_reason, "");
  EXPECT_EQ(manifests.notices.at(0).kind, Notice::Severity::kAssumption);
}

TEST(Volumes, AnUnschedulableReasonNamesTheClaimAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {pod("name: p", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"),
       "is not in the input"},
      {claiming("volumeName: v"), "PersistentVolume v, which is not in the input"},
      {claiming("storageClassName: fast"), "StorageClass fast, which is not in the input"},
      {claiming("storageClassName: s") + storage_class("name: s", "Immediate"), "binds Immediate"},
      {claiming("storageClassName: ''"), "has no StorageClass"},
      {claiming("") + storage_class("name: s"), "none in the input is the default"},
      {claiming("volumeName: v", "deletionTimestamp: now") + volume("v", "a"), "is being deleted"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(shape_of(text).unschedulable_reason,
                AllOf(HasSubstr("PersistentVolumeClaim data"), HasSubstr(cause)));
  }
}

TEST(Volumes, ARunningPodHasNoUnschedulableReason) {
  EXPECT_EQ(
      shape_of(node("name: n") +
               pod("name: p", "nodeName: n, volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"))
          .unschedulable_reason,
      "");
}

TEST(Volumes, AClaimBindsTheSmallestFreeVolumeThatSuitsIt) {
  const std::string volumes = volume("large", "a", "storageClassName: s, capacity: {storage: 9Gi}") +
                              volume("right", "b", "storageClassName: s, capacity: {storage: 3Gi}") +
                              volume("small", "c", "storageClassName: s, capacity: {storage: 1Gi}");
  const std::string wanted = "storageClassName: s, resources: {requests: {storage: 2Gi}}";
  EXPECT_EQ(shape_of(claiming(wanted) + volumes).volumes.at(0).reachable_from, in_zone("b"));
  EXPECT_EQ(shape_of(stateful_set(3, wanted) + volumes, "db-1").volumes.at(0).reachable_from, in_zone("a"));
  EXPECT_NE(shape_of(stateful_set(3, wanted) + volumes, "db-2").unschedulable_reason, "");
}

TEST(Volumes, AReadWriteOnceDiskAttachesToOneNode) {
  const auto single_node = [](std::string_view modes) {
    return shape_of(claiming("volumeName: v") + volume("v", "b", concat("accessModes: [", modes, "]")))
        .volumes.at(0)
        .single_node;
  };
  EXPECT_TRUE(single_node("ReadWriteOnce"));
  EXPECT_FALSE(single_node("ReadWriteOnce, ReadWriteMany"));
}

TEST(Volumes, AClaimMayTakeAnyFreeLocalVolumeThatSuitsIt) {
  const auto disk = [](std::string_view name, std::string_view host, std::string_view size) {
    return object("PersistentVolume", concat("name: ", name),
                  concat("spec: {storageClassName: s, capacity: {storage: ", size,
                         "}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "
                         "kubernetes.io/hostname, operator: In, values: [",
                         host, "]}]}]}}}"));
  };
  const std::string text =
      object("StorageClass", "name: s",
             "provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer") +
      node("name: m") + node("name: n") + node("name: o") + disk("a", "m", "5Gi") + disk("b", "m", "6Gi") +
      disk("c", "n", "7Gi") + disk("d", "o", "1Gi") +
      stateful_set(4, "storageClassName: s, resources: {requests: {storage: 2Gi}}");
  const Problem problem = read(text).problem;
  const Volume& wanted = problem.shape_of(0).volumes.at(0);
  EXPECT_EQ(problem.nodes[0].attach_limits.get(wanted.driver), 2);
  EXPECT_EQ(problem.nodes[1].attach_limits.get(wanted.driver), 1);
  EXPECT_TRUE(any_matches(wanted.reachable_from, problem.nodes[1].labels));
  EXPECT_FALSE(any_matches(wanted.reachable_from, problem.nodes[2].labels));
  EXPECT_THAT(problem.shape_of(3).unschedulable_reason, HasSubstr("no free PersistentVolume"));
}

TEST(Volumes, AVolumeReservedForAClaimBindsIt) {
  EXPECT_EQ(shape_of(claiming("") + volume("v", "c", "claimRef: {name: data}")).volumes.at(0).reachable_from,
            in_zone("c"));
}

TEST(Volumes, ReplicasWithoutAClaimYetShareAShape) {
  const Problem problem =
      read(stateful_set(4, "storageClassName: s") + storage_class("name: s") + volume("v", "b") +
           object("PersistentVolumeClaim", "name: data-db-1", "spec: {volumeName: v}"))
          .problem;
  EXPECT_EQ(problem.shapes.size(), 2);
  EXPECT_THAT(problem.shape_of(1).volumes, ElementsAre(Volume{"data-db-1", "disk", in_zone("b")}));
  EXPECT_THAT(problem.shape_of(3).volumes,
              ElementsAre(Volume{"", "ebs.csi.aws.com", in_zone("a"), false, true}));
}

TEST(Volumes, AnEphemeralVolumeUsesItsClaimOnceThatExists) {
  const std::string text =
      storage_class("name: s") +
      pod("name: p",
          "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: s}}}}]");
  EXPECT_EQ(shape_of(text).volumes.at(0).reachable_from, in_zone("a"));
  EXPECT_EQ(shape_of(text + volume("v", "b") +
                     object("PersistentVolumeClaim", "name: p-tmp", "spec: {volumeName: v}"))
                .volumes.at(0)
                .reachable_from,
            in_zone("b"));
}

}  // namespace
}  // namespace nodesmith::reading
