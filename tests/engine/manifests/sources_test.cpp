#include <filesystem>
#include <fstream>

#include "document/field.hpp"
#include "document/limits.hpp"
#include "document/parse.hpp"
#include "model/options.hpp"
#include "reading.hpp"
#include "support/shared_data.hpp"

namespace nodesmith::reading {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "manifests-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { fs::remove_all(folder); }

  void write(const fs::path& name, std::string_view text) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  }

  static Manifests read_path(const fs::path& path, const ReadOptions& options = {}) {
    const Source source = Source::of_path(path);
    return read_manifests({&source, 1}, options);
  }

  static void expect_refusal(const fs::path& path, const std::string& text) {
    EXPECT_THAT([&] { read_path(path); },
                testing::ThrowsMessage<InputError>(AllOf(HasSubstr(path), HasSubstr(text))));
  }

  fs::path folder;
};

TEST_F(Files, AFolderGivesItsManifestsAtAnyDepthButNoHiddenOnes) {
  write("a.yaml", pod("name: a"));
  write("deep/er/b.YML", pod("name: b"));
  write("README.md", "# {");
  write(".git/c.yaml", "{");
  write("._a.yaml", "{");
  fs::create_directory_symlink(folder, folder / "deep" / "loop");
  EXPECT_EQ(read_path(folder).problem.pods.size(), 2);
}

TEST_F(Files, OtherYamlInAFolderIsSkippedWithAWarning) {
  write("values.yaml", "replicas: 3\n");
  EXPECT_THAT(notices_of(read_path(folder)), ElementsAre(HasSubstr("values.yaml: skipped")));
  expect_refusal(folder / "values.yaml", "kind: is missing");
}

TEST_F(Files, AMissingFileAndAnEmptyFolderAreRefused) {
  expect_refusal(folder / "none.yaml", "No such file");
  expect_refusal(folder, "has no .yaml, .yml or .json file");
}

TEST_F(Files, AFilePastTheLimitIsRefusedUnread) {
  write("huge.yaml", "");
  fs::resize_file(folder / "huge.yaml", limit::kFileBytes + 1);
  expect_refusal(folder / "huge.yaml", "larger than the limit of 4 GiB");
}

TEST_F(Files, ProgressEndsAtTheSizeOfTheInput) {
  const std::string text = pod("name: a") + std::string(3'000'000, '\n');
  write("a.yaml", text);
  write("b.json", "[]");
  ReadControl control;
  EXPECT_EQ(read_path(folder, {.control = &control}).objects, 1);
  EXPECT_EQ(control.bytes_read, text.size() + 2);
  EXPECT_EQ(control.bytes_total, text.size() + 2);
}

TEST(Sources, AStopRequestEndsTheReadAtTheNextObject) {
  for (const char* text : {R"([{"kind": "A"}, {"kind": "B"}])", "- kind: A\n- kind: B\n"}) {
    const Source source = Source::of_text("in", text);
    ReadControl control;
    int visits = 0;
    const auto stop = [&](Document&, const ObjectContext&) {
      ++visits;
      control.stop = true;
    };
    EXPECT_THROW(parse_objects({&source, 1}, stop, &control), Interrupted);
    EXPECT_EQ(visits, 1);
  }
}

TEST(Sources, WholeDocumentsKeepTheirArrays) {
  const auto documents = parse_documents(Source::of_text("in", R"([{"Price": 0.5}, {"price": "x"}])"));
  ASSERT_EQ(documents.size(), 1);
  auto item = documents[0].root().items().begin();
  EXPECT_EQ((*item)["price"].number(), 0.5);
  EXPECT_EQ((*++item)["price"].location().field, "[1].price");
}

TEST_F(Files, PublicManifestsLoadWithNoFieldUnknown) {
  const fs::path root = shared_data("data/manifests");
  NEEDS_SHARED_DATA(root);
  int files = 0;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().extension() != ".yaml") continue;
    ++files;
    EXPECT_THAT(notices_of(read_path(entry.path())), testing::Each(testing::Not(HasSubstr("unknown field"))));
  }
  EXPECT_GT(files, 40);
}

}  // namespace
}  // namespace nodesmith::reading
