#include "reading.hpp"

namespace nodesmith::reading {
namespace {

Amount cpu_of(std::string_view text) { return shape_of(text).requests.get("cpu"); }

std::string container(std::string_view cpu, std::string_view more = "") {
  return concat("{name: c, resources: {requests: {cpu: ", cpu, "}}, ", more, "}");
}

std::string repelling(std::string_view term) {
  return concat(
      "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k, ", term,
      "}]}}");
}

TEST(Requests, ALimitStandsInForAMissingRequestAndZerosAreDropped) {
  EXPECT_THAT(
      shape_of(
          pod("name: p",
              "containers: [{resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Mi, a.io/b: 0}}}]"))
          .requests,
      ElementsAre(Pair("cpu", 1000), Pair("memory", 1 << 20), Pair("pods", 1)));
}

TEST(Requests, ContainersAddUpBeforeRounding) {
  EXPECT_EQ(cpu_of(pod("name: p", concat("containers: [", container("500u"), ",", container("500u"), "]"))),
            1);
}

TEST(Requests, ASidecarAddsToTheInitContainersAfterIt) {
  const std::string sidecar = container("2", "restartPolicy: Always");
  EXPECT_EQ(cpu_of(pod("name: p", concat("initContainers: [", sidecar, ",", container("4"), "]"))), 6000);
  EXPECT_EQ(cpu_of(pod("name: p", concat("initContainers: [", container("4"), ",", sidecar, "]"))), 4000);
  EXPECT_EQ(cpu_of(pod("name: p", concat("initContainers: [", sidecar, "]"))), 3000);
}

TEST(Requests, APodLevelRequestReplacesTheSumButALimitOnlyFillsAGap) {
  EXPECT_EQ(cpu_of(pod("name: p", "resources: {requests: {cpu: 3}}, overhead: {cpu: 100m}")), 3100);
  EXPECT_THAT(shape_of(pod("name: p", "resources: {limits: {cpu: 3, memory: 1Mi}}")).requests,
              ElementsAre(Pair("cpu", 1000), Pair("memory", 1 << 20), Pair("pods", 1)));
}

TEST(Requests, AResizeHoldsTheLargerSizeUnlessInfeasible) {
  const auto status = [](std::string_view cpu, std::string_view more) {
    return concat("status: {containerStatuses: [{name: c, allocatedResources: {cpu: ", cpu, "}}], ", more,
                  "}");
  };
  EXPECT_EQ(cpu_of(pod("name: p", "", status("2", ""))), 2000);
  EXPECT_EQ(cpu_of(pod("name: p", "", status("500m", ""))), 1000);
  EXPECT_EQ(cpu_of(pod("name: p", "",
                       status("500m", "conditions: [{type: PodResizePending, reason: Infeasible}]"))),
            500);
}

TEST(Admission, ALimitRangeDefaultsEachContainerOfNewPodsInItsNamespace) {
  const std::string range = object(
      "LimitRange", "name: l",
      "spec: {limits: [{type: Container, max: {cpu: 4}, default: {cpu: 2}}, {type: Pod, max: {cpu: 9}}]}");
  const std::string spec = "containers: [{name: a}, {name: b}, {name: c, resources: {limits: {cpu: 1}}}]";
  EXPECT_EQ(cpu_of(pod("name: p", spec) + range), 5000);
  EXPECT_EQ(cpu_of(pod("name: p, namespace: other", spec) + range), 1000);
  EXPECT_EQ(cpu_of(pod("name: p, uid: from-a-cluster", spec) + range), 1000);
}

TEST(Admission, ARuntimeClassAddsItsOverheadOnceAndItsScheduling) {
  const std::string runtime = object(
      "RuntimeClass", "name: vm",
      "overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: k}]}");
  const PodShape shape = shape_of(pod("name: p", "runtimeClassName: vm") + runtime);
  EXPECT_EQ(shape.requests.get("cpu"), 1250);
  EXPECT_EQ(shape.node_selector, Requirements::equal_to({{"a", "b"}}));
  EXPECT_TRUE(tolerates(shape.tolerations, {.key = "k"}));
  EXPECT_EQ(cpu_of(pod("name: p", "runtimeClassName: vm, overhead: {cpu: 250m}") + runtime), 1250);
  EXPECT_THAT(notices_of(pod("name: p", "runtimeClassName: vm")),
              ElementsAre(HasSubstr("RuntimeClass vm is not in the input")));
}

TEST(Admission, PriorityComesFromThePodItsClassOrTheDefault) {
  const std::string classes = object("PriorityClass", "name: high", "value: 100") +
                              object("PriorityClass", "name: usual", "value: 5, globalDefault: true");
  const auto priority = [&](std::string_view spec) {
    return shape_of(pod("name: p", spec) + classes).priority;
  };
  EXPECT_EQ(priority("priority: 7, priorityClassName: high"), 7);
  EXPECT_EQ(priority("priorityClassName: high"), 100);
  EXPECT_EQ(priority(""), 5);
  EXPECT_EQ(priority("priorityClassName: system-node-critical"), 2'000'001'000);
  EXPECT_THAT(notices_of(pod("name: p", "priorityClassName: high")),
              ElementsAre(HasSubstr("PriorityClass high is not in the input")));
}

TEST(Admission, IstioAddsItsProxyWhereLabelsAskForIt) {
  const auto cpu = [](std::string_view labels, std::string_view metadata, std::string_view spec = "") {
    return shape_of(object("Namespace", concat("name: default, labels: {", labels, "}")) +
                    pod(concat("name: p, ", metadata), spec))
        .requests.get("cpu");
  };
  constexpr std::string_view kOn = "istio-injection: enabled";
  EXPECT_EQ(cpu(kOn, ""), 1100);
  EXPECT_EQ(cpu("istio.io/rev: canary", ""), 1100);
  EXPECT_EQ(cpu("", "labels: {sidecar.istio.io/inject: 'true'}"), 1100);
  EXPECT_EQ(cpu(kOn, "annotations: {sidecar.istio.io/proxyCPU: 500m}"), 1500);
  EXPECT_EQ(cpu(kOn, "annotations: {sidecar.istio.io/proxyCPULimit: '2'}"), 3000);
  EXPECT_EQ(cpu(kOn, "", "containers: [{name: istio-proxy, image: auto}]"), 100);
  for (const char* off : {"uid: u", "labels: {sidecar.istio.io/inject: 'false'}",
                          "annotations: {sidecar.istio.io/inject: 'false'}"})
    EXPECT_EQ(cpu(kOn, off), 1000) << off;
  EXPECT_EQ(cpu("istio-injection: disabled", "labels: {sidecar.istio.io/inject: 'true'}"), 1000);
  EXPECT_EQ(cpu(kOn, "", "hostNetwork: true"), 1000);
  EXPECT_EQ(cpu(kOn, "", "containers: [{name: istio-proxy, resources: {requests: {cpu: 20m}}}]"), 20);
}

TEST(Admission, LinkerdsProxyTakesItsRequestsFromThePodOrItsNamespace) {
  const auto cpu = [](std::string_view annotations) {
    return shape_of(object("Namespace",
                           "name: default, annotations: {linkerd.io/inject: enabled, "
                           "config.linkerd.io/proxy-cpu-request: 200m}") +
                    pod(concat("name: p, annotations: {", annotations, "}")))
        .requests.get("cpu");
  };
  EXPECT_EQ(cpu(""), 1200);
  EXPECT_EQ(cpu("config.linkerd.io/proxy-cpu-request: 50m"), 1050);
  EXPECT_EQ(cpu("linkerd.io/inject: disabled"), 1000);
}

TEST(Admission, ANewPodToleratesTheTaintOfAnExtendedResourceThatItAsksFor) {
  const Taint taint{"nvidia.com/gpu"};
  const auto is_tolerated = [&](std::string_view metadata, std::string_view limits) {
    return tolerates(
        shape_of(node("name: n", "taints: [{key: nvidia.com/gpu, effect: NoSchedule}]") +
                 pod(metadata, concat("containers: [{name: c, resources: {limits: {", limits, "}}}]")))
            .tolerations,
        taint);
  };
  EXPECT_TRUE(is_tolerated("name: p", "nvidia.com/gpu: 1"));
  EXPECT_FALSE(is_tolerated("name: p", "cpu: 1"));
  EXPECT_FALSE(is_tolerated("name: p, uid: u", "nvidia.com/gpu: 1"));
}

TEST(Admission, ANewWindowsPodAsksForAnAddressOnlyWhereNodesHaveThem) {
  constexpr std::string_view kAddress = "vpc.amazonaws.com/PrivateIPv4Address";
  const std::string eks = object("Node", "name: n", concat("status: {allocatable: {", kAddress, ": 9}}"));
  constexpr std::string_view kWindows = "nodeSelector: {kubernetes.io/os: windows}";
  EXPECT_EQ(shape_of(eks + pod("name: p", kWindows)).requests.get(kAddress), 1);
  for (const std::string& text :
       {pod("name: p", kWindows), eks + pod("name: p"), eks + pod("name: p, uid: u", kWindows)})
    EXPECT_FALSE(shape_of(text).requests.contains(kAddress));
}

TEST(Admission, HostNetworkTakesEveryContainerPort) {
  const std::string ports =
      "containers: [{ports: [{containerPort: 80}, {containerPort: 53, hostPort: 53, protocol: UDP, hostIP: "
      "0.0.0.0}]}]";
  EXPECT_THAT(shape_of(pod("name: p", ports)).host_ports, ElementsAre(HostPort{53, "UDP"}));
  EXPECT_THAT(shape_of(pod("name: p", ports + ", hostNetwork: true")).host_ports,
              ElementsAre(HostPort{80}, HostPort{53, "UDP"}));
}

TEST(Admission, AResourceClaimWithoutASourceMakesAPodUnschedulable) {
  EXPECT_THAT(shape_of(pod("name: p", "resourceClaims: [{name: gpu}]")).unschedulable_reason,
              HasSubstr("its resource claim gpu names no ResourceClaim"));
}

TEST(Selectors, DeprecatedNodeKeysBecomeStableOnes) {
  EXPECT_TRUE(shape_of(pod("name: p", "nodeSelector: {beta.kubernetes.io/arch: arm64}"))
                  .accepts({{"kubernetes.io/arch", "arm64"}}));
}

TEST(Selectors, AnEmptyNodeTermMatchesNothingAndMatchFieldsTheName) {
  const PodShape shape = shape_of(
      pod("name: p",
          "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
          "[{}, {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}}}"));
  EXPECT_TRUE(shape.accepts({}, "n1"));
  EXPECT_FALSE(shape.accepts({}, "n2"));
}

TEST(Selectors, LabelKeysFoldInThePodsOwnValues) {
  const PodShape shape =
      shape_of(pod("name: p, labels: {a: '1', b: '2'}",
                   repelling("labelSelector: {}, matchLabelKeys: [a, absent], mismatchLabelKeys: [b]")));
  EXPECT_EQ(shape.anti_affinity.at(0).selector.labels,
            (Requirements{{"a", Operator::kIn, {"1"}}, {"b", Operator::kNotIn, {"2"}}}));
}

TEST(Selectors, NamespacesAreThePodsOwnOrThoseListedAndSelected) {
  const auto namespaces = [](std::string_view term) {
    const std::string others =
        object("Namespace", "name: blue, labels: {team: a}") + pod("name: q, namespace: red");
    return shape_of(pod("name: p", repelling(term)) + others).anti_affinity.at(0).selector.namespaces;
  };
  EXPECT_THAT(namespaces(""), IsEmpty());
  EXPECT_THAT(namespaces("labelSelector: {}"), ElementsAre("default"));
  EXPECT_THAT(namespaces("labelSelector: {}, namespaceSelector: {}"), ElementsAre("blue", "default", "red"));
  EXPECT_THAT(namespaces("labelSelector: {}, namespaces: [x], namespaceSelector: {matchLabels: {team: a}}"),
              ElementsAre("blue", "x"));
  EXPECT_THAT(
      namespaces("labelSelector: {}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: red}}"),
      ElementsAre("red"));
}

TEST(Selectors, ASpreadKeepsEverySetting) {
  const PodShape shape =
      shape_of(pod("name: p",
                   "topologySpreadConstraints: [{maxSkew: 2, minDomains: 3, topologyKey: k, "
                   "whenUnsatisfiable: DoNotSchedule, "
                   "labelSelector: {}, nodeAffinityPolicy: Ignore, nodeTaintsPolicy: Honor}]"));
  EXPECT_THAT(shape.spreads, ElementsAre(SpreadConstraint{"k", {{"default"}}, 2, 3, true, false, true}));
}

ReadOptions with_default_spread(std::string_view more = "") {
  return {Source::of_text("config", concat("podTopologySpread: {defaultConstraints: [{maxSkew: 3, "
                                           "topologyKey: k, whenUnsatisfiable: ScheduleAnyway, ",
                                           more, "}]}"))};
}

TEST(DefaultSpreads, SelectByTheServicesAndTheController) {
  const Problem problem =
      read(pod("name: lone") + pod("name: served, labels: {a: b}") + workload("Deployment", "web", "") +
               object("Service", "name: s", "spec: {selector: {a: b}}"),
           with_default_spread())
          .problem;
  EXPECT_THAT(problem.shape_of(0).spreads, IsEmpty());
  EXPECT_THAT(
      problem.shape_of(1).spreads,
      ElementsAre(SpreadConstraint{"k", {{"default"}, Requirements::equal_to({{"a", "b"}})}, 3, 1, false}));
  EXPECT_EQ(problem.shape_of(2).spreads.at(0).selector.labels, Requirements::equal_to({{"app", "web"}}));
}

TEST(DefaultSpreads, MayNotHaveASelector) {
  EXPECT_THAT(error_of("", with_default_spread("labelSelector: {}")),
              HasSubstr("config:1: podTopologySpread.defaultConstraints[0].labelSelector"));
}

std::string in_ratio(std::string_view ratio, std::string_view metadata = "name: p") {
  return pod(concat(metadata, ", annotations: {nodesmith.io/spread: '", ratio, "'}"));
}

TEST(Ratio, IsReadWithOrWithoutSpacesAndPercentSigns) {
  for (const char* text : {"type=spot:80,on-demand:20", " type = on-demand: 20 %, spot:80%, "}) {
    EXPECT_EQ(shape_of(in_ratio(text)).ratio, (RatioSpread{"type", {{"spot", 80}, {"on-demand", 20}}}));
  }
}

TEST(Ratio, AMalformedOneIsRefusedWithAnExample) {
  for (const char* text :
       {"", "spot:80", "k=", "k=a", "k=a:0", "k=a:-1,b:2", "k=a:1,a:2", "k=a:0.8", "k=:1", "k=a:1;b:2"}) {
    EXPECT_THAT(error_of(in_ratio(text)),
                AllOf(HasSubstr("metadata.annotations.nodesmith.io/spread: "), HasSubstr("write it as")))
        << text;
  }
}

TEST(Ratio, BarePodsWithEqualLabelsFormOneWorkload) {
  const Problem problem = read(in_ratio("k=a:1", "name: a") + in_ratio("k=a:1", "name: b") +
                               in_ratio("k=a:1", "name: c, labels: {x: y}") + pod("name: d"))
                              .problem;
  EXPECT_THAT(problem.workloads,
              ElementsAre(Workload{"Pod", "default", "a"}, Workload{"Pod", "default", "c"}));
  EXPECT_EQ(problem.shape_of(1).workload, 0);
  EXPECT_EQ(problem.shape_of(3).workload, kNone);
}

TEST(Ratio, AMisspeltOrMisplacedAnnotationIsWarnedOf) {
  EXPECT_THAT(notices_of(pod("name: p, annotations: {nodesmith.io/sprad: x}")),
              ElementsAre(HasSubstr("did you mean nodesmith.io/spread?")));
  EXPECT_THAT(notices_of(object("Job", "name: j, annotations: {nodesmith.io/spread: x}",
                                concat("spec: {template: {spec: {", kOneCpu, "}}}"))),
              ElementsAre(HasSubstr("belongs in the pod template")));
}

}  // namespace
}  // namespace nodesmith::reading
