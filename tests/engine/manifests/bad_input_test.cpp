#include "document/scalars.hpp"
#include "reading.hpp"

namespace nodesmith::reading {
namespace {

std::string requesting(std::string_view requests) {
  return pod("name: p", concat("containers: [{name: c, resources: {requests: {", requests, "}}}]"));
}

TEST(BadInput, AnErrorNamesFileLineObjectAndField) {
  EXPECT_EQ(
      error_of(R"(kind: Pod
metadata: {name: web, namespace: shop}
spec:
  containers:
  - name: first
  - name: second
    resources:
      requests:
        memory: 512MB
)"),
      "in.yaml:9: Pod shop/web: spec.containers[1].resources.requests.memory: expected a quantity such as "
      "250m, 2 or 4Gi, not \"512MB\"; did you mean 512M?");
}

TEST(BadInput, JsonErrorsHaveLinesToo) {
  EXPECT_EQ(
      error_of("{\"items\": [\n{\"kind\": \"Pod\",\r\n \"metadata\": {\"name\": \"p\"},\n\"spec\": []}]}"),
      "in.yaml:4: Pod default/p: spec: expected a map, not a list");
  EXPECT_THAT(error_of("{\"kind\": \"Pod\",\n\"a\": 1\n\"b\": 2}"),
              HasSubstr("in.yaml:3: not valid JSON: expected a comma"));
  EXPECT_THAT(error_of("{\"items\": [\n{\"kind\": \"Po"),
              AllOf(HasSubstr("in.yaml:2"), HasSubstr("the text ends")));
}

TEST(BadInput, YamlSyntax) {
  EXPECT_THAT(error_of("kind: Pod\nmetadata:\n\tname: p\n"),
              AllOf(HasSubstr("in.yaml:3: not valid YAML"), HasSubstr("tabs")));
  EXPECT_THAT(error_of("kind: Pod\nspec: *nowhere\n"),
              HasSubstr("in.yaml:2: the alias *nowhere has no anchor"));
  EXPECT_THAT(error_of("kind: Pod\nspec: &loop [*loop]\n"), HasSubstr("has no anchor"));
  EXPECT_THAT(error_of("kind: Pod\n<<: 3\n"), HasSubstr("in.yaml:2: << takes a map"));
}

TEST(BadInput, ADumpThatIsCutShortIsRefusedWhereverTheCutFalls) {
  const std::string dump = R"(apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: "first"
  spec:
    containers:
    - name: main
- apiVersion: v1
  kind: Pod
  metadata:
    name: "second"
  spec:
    containers:
    - name: main
kind: List
metadata:
  resourceVersion: ""
)";
  EXPECT_THAT(pending_of(dump), ElementsAre("first", "second"));
  for (std::size_t size = dump.find("items:") + 6; size < dump.find("kind: List") + 5; ++size)
    EXPECT_THAT(error_of(dump.substr(0, size)), HasSubstr("cut short")) << dump.substr(0, size);
  EXPECT_THAT(error_of(dump.substr(0, dump.rfind("- apiVersion")) + "---\n" + pod("name: p")),
              HasSubstr("in.yaml:9: this list is cut short"));
}

TEST(BadInput, AListWithNoKindIsReadIfItCannotBeADumpThatWasCut) {
  const std::string item = concat("{kind: Pod, metadata: {name: p}, spec: {", kOneCpu, "}}");
  for (const std::string& text : {concat("items:\n- ", item), concat("{apiVersion: v1, items: [", item, "]}"),
                                  concat("apiVersion: v1\nitems:\n- ", item, "\nmetadata: {}"),
                                  concat("kind: List\napiVersion: v1\nitems:\n- ", item)})
    EXPECT_THAT(pending_of(text), ElementsAre("p")) << text;
}

TEST(BadInput, TheLastItemOfAWholeDumpKeepsItsOwnError) {
  EXPECT_THAT(error_of("apiVersion: v1\nitems:\n- {kind: Pod, metadata: {name: p}, spec: {}}\nkind: List"),
              HasSubstr("spec.containers: is missing"));
}

TEST(BadInput, TextInAnotherScriptIsShownAsItIsAndInvisibleTextIsEscaped) {
  EXPECT_THAT(error_of(pod("name: Дом-東京")), HasSubstr("not \"Дом-東京\""));
  EXPECT_THAT(error_of(pod(R"(name: "a\u202Eb\u00A0\e[2J\u009B")")),
              HasSubstr(R"(not "a\u202eb\xa0\x1b[2J\x9b")"));
  EXPECT_EQ(printable("ДДД", 2), "ДД...");
  EXPECT_EQ(printable("\xD0-\xC0\xAF-\xED\xA0\x80-\xE6\x9D"), R"(\xd0-\xc0\xaf-\xed\xa0\x80-\xe6\x9d)");
}

TEST(BadInput, AQuantityTooLargeToCountIsReadWithANoteThatQuotesIt) {
  EXPECT_THAT(notices_of(requesting("memory: 7Ei")),
              ElementsAre(HasSubstr("requests.memory: 7Ei is too large to count")));
  EXPECT_THAT(notices_of(requesting("cpu: 1e30")),
              ElementsAre(HasSubstr("requests.cpu: 1e30 is too large to count")));
  EXPECT_THAT(notices_of(requesting("memory: 1Ei")), IsEmpty());
}

TEST(BadInput, TextPastedFromAPage) {
  EXPECT_THAT(error_of("```yaml\nkind: Pod\n```\n"), HasSubstr("remove the Markdown fence"));
  EXPECT_THAT(error_of("kind: Pod\nmetadata: {}\nspec:\xC2\xA0{}"), HasSubstr("non-breaking space"));
  EXPECT_THAT(error_of("apiVersion:\xC2\xA0v1\nkind: Pod\n"), HasSubstr("non-breaking space"));
}

TEST(BadInput, AnEmptyFileAndAnEmptyRequestAreWarnedOf) {
  EXPECT_THAT(notices_of(""), ElementsAre("in.yaml: holds no objects"));
  EXPECT_THAT(notices_of(requesting("cpu: 1, memory: null")), ElementsAre(HasSubstr("memory: has no value")));
}

TEST(BadInput, BytesThatAreNotText) {
  EXPECT_THAT(error_of("kind: Pod\n# caf\xE9\n"), HasSubstr("in.yaml:2: not text in UTF-8"));
  EXPECT_THAT(error_of("{\"kind\": \"caf\xE9\"}"), HasSubstr("UTF-8"));
}

TEST(BadInput, TextThatIsNoObject) {
  EXPECT_THAT(error_of("just words"), HasSubstr("expected a Kubernetes object"));
  EXPECT_THAT(error_of("knid: Pod"), HasSubstr("kind: is missing; is \"knid\" a typo for it?"));
  EXPECT_THAT(error_of(object("Deploymnet", "name: a")), HasSubstr("did you mean Deployment?"));
  EXPECT_THAT(error_of(pod("")), HasSubstr("Pod: metadata.name: is missing"));
}

TEST(BadInput, ObjectsJoinedWithoutASeparator) {
  EXPECT_THAT(error_of("kind: Pod\nspec: {}\nkind: Secret\n"),
              HasSubstr("in.yaml:3: kind: is given twice; is a line of --- missing"));
}

TEST(BadInput, TwoDifferentObjectsOfOneNameNameBothLocations) {
  EXPECT_THAT(
      error_of(workload("Deployment", "web", "replicas: 1") + workload("Deployment", "web", "replicas: 2")),
      HasSubstr(
          "in.yaml:2: Deployment default/web: differs from the Deployment of the same name at in.yaml:1"));
  EXPECT_THAT(notices_of(object("Secret", "name: s", "type: a") + object("Secret", "name: s", "type: b")),
              ElementsAre(HasSubstr("in.yaml:2: Secret s: differs")));
}

TEST(BadInput, OfTwoSnapshotsOfAnObjectTheNewerCounts) {
  const std::string older = pod("name: p, resourceVersion: '9'");
  const std::string newer = pod("name: p, resourceVersion: '10'", "", "status: {phase: Succeeded}");
  for (const std::string& text : {older + newer, newer + older}) {
    EXPECT_THAT(pending_of(text), IsEmpty());
    EXPECT_THAT(notices_of(text), ElementsAre(HasSubstr("the newer one counts")));
  }
}

TEST(BadInput, PlaceholdersInFieldsThatMatter) {
  for (const char* value : {"'${X}'", "$X", "$(X)", "<fill-in>", "{{ .Values.x }}", "'{{ x }}'"}) {
    SCOPED_TRACE(value);
    for (const std::string& text :
         {requesting(concat("cpu: ", value)), workload("Deployment", "a", concat("replicas: ", value)),
          pod("name: p", concat("nodeSelector: {zone: ", value, "}")),
          pod("name: p", concat("affinity: ", value)),
          pod("name: p", concat("tolerations: [{key: ", value, "}]")),
          pod(concat("name: p, namespace: ", value))}) {
      EXPECT_THAT(error_of(text), AllOf(HasSubstr("in.yaml:1: "), HasSubstr("unfilled placeholder")));
    }
  }
}

TEST(BadInput, PlaceholdersElsewhereAreLeftAlone) {
  EXPECT_THAT(pending_of(pod("name: p", "containers: [{name: c, image: {{ image }}, args: ['${X}']}]") +
                         object("ConfigMap", "name: '${X}'")),
              ElementsAre("p"));
}

TEST(BadInput, AnUnrenderedChart) {
  EXPECT_THAT(error_of("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}-web\n"),
              HasSubstr("helm template"));
}

TEST(BadInput, MisspeltAndMisplacedFieldsAreWarnedOf) {
  EXPECT_THAT(
      notices_of(pod("name: p", "nodeSelecter: {a: b}")),
      ElementsAre(
          "in.yaml:1: Pod default/p: spec.nodeSelecter: unknown field, ignored; did you mean nodeSelector?"));
  EXPECT_THAT(notices_of(workload("Deployment", "a", "replica: 3")),
              ElementsAre(HasSubstr("did you mean replicas?")));
  EXPECT_THAT(notices_of(workload("Deployment", "a", "tolerations: []")),
              ElementsAre(HasSubstr("spec.tolerations: unknown field")));
  EXPECT_THAT(notices_of(pod("name: p", "volumes: [{name: v, persistantVolumeClaim: {}}]")),
              ElementsAre(HasSubstr("did you mean persistentVolumeClaim?")));
}

TEST(BadInput, AFieldInTheWrongCaseIsReadWithAWarning) {
  const std::string text = pod("name: p", "nodeselector: {a: b}");
  EXPECT_EQ(shape_of(text).node_selector.size(), 1);
  EXPECT_THAT(notices_of(text), ElementsAre(HasSubstr("read as nodeSelector")));
}

TEST(BadInput, TheLastOfARepeatedFieldCountsWithAWarning) {
  const std::string text = requesting("cpu: 1, cpu: 2");
  EXPECT_EQ(shape_of(text).requests.get("cpu"), 2000);
  EXPECT_THAT(notices_of(text), ElementsAre(HasSubstr("cpu: is given twice")));
  EXPECT_THAT(notices_of(workload("Deployment", "a", "replicas: 1, replicas: 2")),
              ElementsAre(HasSubstr("replicas: is given twice")));
}

TEST(BadInput, TyposOfUnitsAreReadAsWrittenWithAWarning) {
  EXPECT_EQ(shape_of(requesting("memory: 512m")).requests.get("memory"), 1);
  EXPECT_THAT(
      notices_of(requesting("memory: 512m")),
      ElementsAre(HasSubstr("requests.memory: 512m is in thousandths of a byte; did you mean 512Mi?")));
  EXPECT_THAT(notices_of(requesting("memory: 512")), ElementsAre(HasSubstr("512 is in bytes")));
  EXPECT_THAT(notices_of(requesting("cpu: 500M")), ElementsAre(HasSubstr("did you mean 500m?")));
}

TEST(BadInput, WhatTheApiServerWouldRefuse) {
  const auto term = [](std::string_view expression) {
    return pod("name: p", concat("affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                                 "{nodeSelectorTerms: [{matchExpressions: [{key: k, ",
                                 expression, "}]}]}}}"));
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {workload("Job", "a", "", "containers: [{resources: {limits: {cpu: lots}}}]"), "expected a quantity"},
      {requesting("cpu: -1"), "must not be negative"},
      {requesting("memory: 2 Gi"), "did you mean 2Gi?"},
      {requesting("memroy: 1Gi"), "did you mean memory?"},
      {requesting("gpu: 1"), "as nvidia.com/gpu"},
      {requesting("nvidia.com/gpu: 0.5"), "must be a whole number"},
      {pod("name: p", "containers: [{resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]"),
       "2 is above the limit of 1"},
      {pod("name: p", "containers: []"), "needs at least one container"},
      {pod("name: p", "tolerations: [{key: k, operator: Exists, value: v}]"), "must be empty"},
      {pod("name: p", "tolerations: [{key: k, effect: NoSchedul}]"), "did you mean NoSchedule?"},
      {pod("name: p", "topologySpreadConstraints: [{maxSkew: 0, topologyKey: k}]"),
       "maxSkew: must be at least 1"},
      {pod("name: p, labels: {a: two words}"), "not a valid label value"},
      {term("operator: in, values: [a]"), "did you mean In?"},
      {term("operator: In"), "In needs at least one value"},
      {term("operator: Gt, values: [a]"), "exactly one whole number"},
      {workload("Deployment", "a", "replicas: -1"), "must be at least 0"},
      {workload("Deployment", "a", "replicas: 1.5"), "expected a whole number"},
      {workload("Deployment", "a", "selector: {matchLabels: {app: b}}"), "does not match the labels"},
  };
  for (const auto& [text, expected] : cases) EXPECT_THAT(error_of(text), HasSubstr(expected)) << text;
}

TEST(BadInput, MessagesEscapeTheUsersText) {
  EXPECT_THAT(error_of(pod(R"(name: "\e[2J")")), HasSubstr(R"("\x1b[2J")"));
  EXPECT_THAT(notices_of(pod("name: p", R"("\e[2J": 1)")), ElementsAre(HasSubstr(R"(spec.\x1b[2J)")));
}

TEST(BadInput, WarningsOfOneTopicStopAtAHandful) {
  std::string text;
  for (int i = 0; i < 30; ++i) text += workload("Job", concat("j", i), "", "containers: [{name: c}]");
  const auto notices = notices_of(text);
  ASSERT_EQ(notices.size(), 6);
  EXPECT_EQ(notices.back(), "and 25 more workloads without requests");
}

TEST(BadInput, ThePodsOfAWorkloadShareOneWarning) {
  std::string text;
  for (int i = 0; i < 3; ++i) {
    text += pod(concat("name: p", i, ", ownerReferences: [{kind: Job, name: j}]"),
                "containers: [{name: c, x: 1}]");
  }
  EXPECT_THAT(notices_of(text),
              ElementsAre(HasSubstr("unknown field"), HasSubstr("requests no CPU or memory")));
}

}  // namespace
}  // namespace nodesmith::reading
