#include <algorithm>
#include <array>

#include "reading.hpp"

namespace nodesmith::reading {
namespace {

constexpr std::string_view kClean = R"(apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
        version: "1.10"
    spec:
      containers:
      - name: main
        resources:
          requests:
            cpu: "1500m"
            memory: "1Gi"
)";

constexpr std::string_view kJson =
    R"({"apiVersion": "apps\/v1", "kind": "Deployment", "metadata": {"name": "w\u0065b"},
  "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}, "template": {
    "metadata": {"labels": {"app": "web", "version": "1.10"}, "annotations": {"note": "\ud83d\ude00 é \"x\""}},
    "spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": 1.5, "memory": 1073741824}}}]}}}})";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string out(text);
  EXPECT_THAT(out, HasSubstr(std::string(from)));
  for (auto at = out.find(from); at != std::string::npos; at = out.find(from, at + to.size()))
    out.replace(at, from.size(), to);
  return out;
}

std::string utf16(std::string_view ascii, bool big_endian) {
  std::string out = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) out += big_endian ? concat('\0', c) : concat(c, '\0');
  return out;
}

void expect_clean(std::string_view text) {
  SCOPED_TRACE(std::string(text));
  const Manifests manifests = read(text);
  EXPECT_THAT(pending_of(text), ElementsAre("web-0", "web-1"));
  ASSERT_EQ(manifests.problem.shapes.size(), 1);
  const PodShape& shape = manifests.problem.shapes[0];
  EXPECT_THAT(shape.requests, ElementsAre(Pair("cpu", 1500), Pair("memory", 1 << 30), Pair("pods", 1)));
  EXPECT_THAT(shape.labels, ElementsAre(Pair("app", "web"), Pair("version", "1.10")));
  EXPECT_THAT(notices_of(manifests), IsEmpty());
  EXPECT_EQ(manifests.objects, 1);
}

TEST(Spellings, Clean) { expect_clean(kClean); }

TEST(Spellings, WindowsAndOldMacLineEnds) {
  expect_clean(replaced(kClean, "\n", "\r\n"));
  expect_clean(replaced(kClean, "\n", "\r"));
  expect_clean(replaced(kJson, "\n", "\r\n"));
}

TEST(Spellings, ByteOrderMark) {
  expect_clean(concat("\xEF\xBB\xBF", kClean));
  expect_clean(concat("\xEF\xBB\xBF", kJson));
}

TEST(Spellings, ByteOrderMarksOfJoinedFiles) {
  expect_clean(concat("\xEF\xBB\xBF# one\n---\n\xEF\xBB\xBF", kClean, "\xEF\xBB\xBF---\n"));
}

TEST(Spellings, Utf16) {
  for (const bool big_endian : {false, true}) {
    expect_clean(utf16(replaced(kClean, "\n", "\r\n"), big_endian));
    expect_clean(utf16(replaced(kJson, R"(\ud83d\ude00 é)", ""), big_endian));
  }
}

TEST(Spellings, EmptyDocuments) {
  expect_clean(concat("---\n---\n# Source: empty.yaml\n--- {}\n---\n", kClean, "...\n---\nnull\n---\n"));
}

TEST(Spellings, Comments) { expect_clean(replaced(kClean, "\n", "  # é: {{ x }}\n\n")); }

TEST(Spellings, AnchorsAndMergeKeys) {
  expect_clean(R"(
kind: Deployment
metadata: {name: &name web}
spec:
  replicas: 2
  selector: {matchLabels: &selected {app: *name}}
  template:
    metadata:
      labels: {version: "1.10", <<: [*selected, {app: later, version: merged}]}
    spec:
      containers:
      - <<: {name: main, resources: {requests: {cpu: 9}}}
        resources: {requests: {<<: {cpu: 9, memory: 1Gi}, cpu: 1500m}}
)");
}

TEST(Spellings, AnAnchorOutlivesItsItemOfAList) {
  EXPECT_THAT(pending_of(concat("items:\n- {kind: Pod, metadata: {name: a}, spec: &spec {", kOneCpu,
                                "}}\n- {kind: Pod, metadata: {name: b}, spec: *spec}\nkind: List\n")),
              ElementsAre("a", "b"));
}

TEST(Spellings, UnquotedNumbersKeepTheirText) { expect_clean(replaced(kClean, "\"", "")); }

TEST(Spellings, WholeNumbers) {
  for (const char* two : {"\"2\"", "2.0", "+2", "0x2", "0b10", "02", "2e0", "!!int 2"}) {
    expect_clean(replaced(kClean, "replicas: 2", concat("replicas: ", two)));
  }
  EXPECT_EQ(pending_of(workload("Deployment", "octal", "replicas: 010")).size(), 8);
}

TEST(Spellings, Quantities) {
  for (const char* cpu :
       {"1.5", "'1.5'", "+1.5", "15e-1", "0.0015k", ".0015k", "1500000u", "1500000000n", "' 1500m '"}) {
    expect_clean(replaced(kClean, "\"1500m\"", cpu));
  }
  for (const char* memory :
       {"1024Mi", "1048576Ki", "1073741824", "1_073_741_824", "0x40000000", "1.073741824G", "1073741824000m",
        "1.073741824e+09", "1073741824E0", "0.0009765625Ti"}) {
    expect_clean(replaced(kClean, "\"1Gi\"", memory));
  }
}

TEST(Spellings, BooleansOfYaml11) {
  EXPECT_THAT(pending_of(workload("Job", "j", "suspend: Yes")), IsEmpty());
  EXPECT_THAT(pending_of(workload("Job", "j", "suspend: off")), ElementsAre("j-0"));
}

TEST(Spellings, NullsOfHelmTemplates) {
  expect_clean(
      replaced(kClean, "      containers:",
               "      nodeSelector:\n      affinity: ~\n      tolerations: null\n      containers:"));
}

TEST(Spellings, Json) { expect_clean(kJson); }

TEST(Spellings, YamlThatStartsLikeJson) {
  expect_clean(replaced(replaced(kJson, R"(\ud83d\ude00)", ""), "}}}]}}}}", "}}},]}}},}  # Commas."));
}

TEST(Spellings, JsonDocumentsThenYamlAreEachReadOnce) {
  const Manifests manifests =
      read(concat(R"({"kind": "Secret", "metadata": {"name": "a"}})", "\n---\n", kClean));
  EXPECT_EQ(manifests.objects, 2);
  EXPECT_EQ(manifests.problem.pods.size(), 2);
}

TEST(Spellings, ListsArraysAndStreams) {
  expect_clean(concat(R"({"items": [)", kJson, R"(], "kind": "List"})"));
  expect_clean(concat(R"({"kind": "List", "items": [null, {"kind": "List", "items": [)", kJson, "]}]}"));
  expect_clean(concat('[', kJson, ']'));
  expect_clean(concat(R"({"kind": "List", "items": null})", "\n", kJson, "\n[]"));
}

TEST(Spellings, ItemsOfATypedListTakeItsKind) {
  const std::string item = replaced(kJson, R"("apiVersion": "apps\/v1", "kind": "Deployment",)", "");
  expect_clean(concat(R"({"kind": "DeploymentList", "apiVersion": "apps/v1", "items": [)", item, "]}"));
  expect_clean(concat(R"({"apiVersion": "apps/v1", "items": [)", item, R"(], "kind": "DeploymentList"})"));
}

TEST(Spellings, TheSameObjectTwice) {
  expect_clean(concat(kClean, "---\n", kClean));
  expect_clean(
      concat(kClean, "---\n",
             replaced(replaced(kClean, "\"", ""), "  name: web", "  namespace: default\n  name: web")));
}

TEST(Spellings, TheOrderOfObjectsDoesNotMatter) {
  std::array objects{
      workload("Deployment", "a", "replicas: 2"), workload("StatefulSet", "a", "replicas: 2"),
      pod("name: a-1, labels: {app: a}", "nodeName: n"), node("name: n"),
      object("LimitRange", "name: l", "spec: {limits: [{type: Container, default: {memory: 1Gi}}]}")};
  std::ranges::sort(objects);
  const Problem first = read(join(objects, "")).problem;
  while (std::ranges::next_permutation(objects).found) {
    const Problem other = read(join(objects, "")).problem;
    ASSERT_TRUE(other.shapes == first.shapes && other.workloads == first.workloads);
    ASSERT_TRUE(std::ranges::equal(other.pods, first.pods, [](const Pod& a, const Pod& b) {
      return a.name == b.name && a.shape == b.shape;
    }));
  }
}

}  // namespace
}  // namespace nodesmith::reading
