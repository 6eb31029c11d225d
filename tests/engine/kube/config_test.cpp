#include "kube/config.hpp"

#include <cstdlib>
#include <thread>

#include "net/encoding.hpp"
#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

using ::testing::Pair;

constexpr std::string_view kPem = "-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n";

std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return concat("current-context: main\ncontexts: [{name: main, context: {cluster: c, user: u}}]\n",
                "clusters: [{name: c, cluster: {", cluster, "}}]\nusers: [{name: u, user: {", user, "}}]\n");
}

class Configs : public Scripted {
 protected:
  Configs() {
    setenv("HOME", (folder / "home").c_str(), 1);
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
  }

  Config load(std::string context = "") { return load_config({"", std::move(context), folder / "account"}); }

  Config load_user(std::string_view user) {
    return load_config({folder.write("kube/config", kubeconfig("server: 'https://a'", user))});
  }

  std::string error_of(std::string context = "") {
    try {
      load(std::move(context));
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  // A plugin takes real time.
  void wait_until(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + 1min;
    while (!holds()) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
      std::this_thread::sleep_for(10ms);
      clock.pass(10ms);
    }
  }

  void send() {
    reply = {};
    client->send({.path = "/api"}, [this](ApiReply got) { reply = std::move(got); });
  }

  Exchange next_request() {
    wait_until([this] { return !http.waiting.empty(); });
    return http.next();
  }

  // Sends a request, and gives it as the server gets it.
  Exchange request() {
    send();
    return next_request();
  }

  // It prints `token-<how often it has run>`, once there is no file `pause`.
  void connect_through_plugin(const std::string& more_status = "") {
    folder.write("kube/login",
                 concat("#!/bin/sh\necho >>", folder / "runs", "\nwhile [ -e ", folder / "pause",
                        " ]; do sleep 0.05; done\nprintf '{\"status\":{", more_status,
                        "\"token\":\"token-%d\"}}' $(wc -l <", folder / "runs", ")\n"));
    connect({}, load_user("exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login}"));
  }

  std::string refusal_of_plugin(const std::string& settings) {
    connect({}, load_user(concat("exec: {apiVersion: client.authentication.k8s.io/v1, ", settings, '}')));
    send();
    wait_until([this] { return !reply.error.empty(); });
    EXPECT_THAT(http.waiting, IsEmpty());
    return explain(reply, *client, "");
  }

  Folder folder;
  ApiReply reply;
};

TEST_F(Configs, ReadsHowToReachTheServer) {
  folder.write(
      "home/.kube/config",
      kubeconfig(concat("server: 'https://a:6443/prefix/', tls-server-name: b, proxy-url: 'http://c', ",
                        "certificate-authority-data: ", net::to_base64(kPem)),
                 "token: secret"));
  const Config config = load();
  EXPECT_EQ(config.server, "https://a:6443/prefix");
  EXPECT_EQ(config.tls.server_name, "b");
  EXPECT_EQ(config.proxy, "http://c");
  EXPECT_EQ(config.tls.authority, kPem);
  EXPECT_TRUE(config.tls.verify);
  EXPECT_EQ(config.authorization, "Bearer secret");
}

TEST_F(Configs, TheFirstFileToSaySomethingWinsAndPathsStartAtTheirOwnFile) {
  const std::string first =
      folder.write("a/config", "current-context: other\nclusters: [{name: c, cluster: {server: first}}]");
  const std::string second = folder.write("b/config", kubeconfig("server: second", "tokenFile: token"));
  const std::string third =
      folder.write("c/config", "contexts: [{name: other, context: {cluster: c, user: u}}]");
  setenv("KUBECONFIG", concat(folder / "missing", "::", first, ':', second, ':', third).c_str(), 1);
  EXPECT_EQ(load().server, "https://first");
  EXPECT_EQ(load().token_file, folder / "b/token");
}

TEST_F(Configs, AnUnknownContextListsTheKnownOnes) {
  folder.write("home/.kube/config", kubeconfig("server: a", ""));
  EXPECT_THAT(error_of("prod"), HasSubstr(R"(has no context "prod"; it has main)"));
}

TEST_F(Configs, AnErrorNamesTheFileAndField) {
  folder.write("home/.kube/config", kubeconfig("server: a, certificate-authority: gone.crt", ""));
  EXPECT_THAT(error_of(), HasSubstr(".kube/config:3: clusters[0].cluster.certificate-authority: the file"));
}

TEST_F(Configs, AMistypedKubeconfigDoesNotFallBackOnAnotherCluster) {
  folder.write("home/.kube/config", kubeconfig("server: a", ""));
  setenv("KUBECONFIG", (folder / "typo").c_str(), 1);
  EXPECT_THAT(error_of(), HasSubstr("KUBECONFIG names no file that exists"));
}

TEST_F(Configs, ImpersonatesAsTheKubeconfigSays) {
  EXPECT_THAT(load_user("as: ann, as-groups: [a, b], as-user-extra: {x/y: [z]}").impersonation,
              ElementsAre(Pair("Impersonate-User", "ann"), Pair("Impersonate-Group", "a"),
                          Pair("Impersonate-Group", "b"), Pair("Impersonate-Extra-x%2Fy", "z")));
}

TEST_F(Configs, InAPodTheServiceAccountsTokenIsReadAgainAsItRotates) {
  setenv("KUBERNETES_SERVICE_HOST", "fd00::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "443", 1);
  folder.write("account/token", "old\n");
  folder.write("account/ca.crt", kPem);
  folder.write("account/namespace", "karpenter");
  EXPECT_EQ(load().server, "https://[fd00::1]:443");
  EXPECT_EQ(load().own_namespace, "karpenter");

  connect({}, load());
  EXPECT_EQ(request().request.tls.authority, kPem);
  folder.write("account/token", "new");
  EXPECT_EQ(request().header("Authorization"), "Bearer old");
  clock.pass(1min);
  EXPECT_EQ(request().header("Authorization"), "Bearer new");
  // The kubelet may be in the middle of replacing it.
  folder.write("account/token", "");
  clock.pass(1min);
  EXPECT_EQ(request().header("Authorization"), "Bearer new");
}

TEST_F(Configs, InAPodOnlyTheCommandLinePrefersTheUsersFileAsKubectlDoes) {
  setenv("KUBERNETES_SERVICE_HOST", "pod.test", 1);
  setenv("KUBERNETES_SERVICE_PORT", "443", 1);
  folder.write("account/token", "secret");
  const ConfigChoice command_line{.service_account_folder = folder / "account", .like_kubectl = true};
  EXPECT_EQ(load_config(command_line).server, "https://pod.test:443");
  folder.write("home/.kube/config", "kind: Config");
  EXPECT_EQ(load_config(command_line).server, "https://pod.test:443");
  folder.write("home/.kube/config", kubeconfig("server: 'https://file.test'", ""));
  EXPECT_EQ(load_config(command_line).server, "https://file.test");
  EXPECT_EQ(load().server, "https://pod.test:443");
}

TEST_F(Configs, ARefusedTokenIsReadAgainOnce) {
  folder.write("kube/token", "old");
  connect({}, load_user("tokenFile: token"));
  const Exchange first = request();
  folder.write("kube/token", "new");
  first.reply(401);
  const Exchange second = http.next();
  EXPECT_EQ(second.header("Authorization"), "Bearer new");
  second.reply(401);
  EXPECT_THAT(http.waiting, IsEmpty());
  EXPECT_THAT(explain(reply, *client, ""), HasSubstr("does not accept the credentials"));
}

TEST_F(Configs, NoTokenGoesOverPlainHttp) {
  net::Request plain;
  CredentialSource credentials({.server = "http://a", .authorization = "Bearer secret"}, false, clock);
  credentials.when_ready([&] { credentials.sign(plain); });
  EXPECT_THAT(plain.headers, IsEmpty());
}

TEST_F(Configs, APluginRunsAgainShortlyBeforeItsTokenExpires) {
  connect_through_plugin(R"("expirationTimestamp":"2026-01-31T08:15:00Z",)");
  EXPECT_EQ(request().header("Authorization"), "Bearer token-1");
  clock.pass(14min);
  EXPECT_EQ(request().header("Authorization"), "Bearer token-1");
  clock.pass(*parse_time("2026-01-31T08:14:31Z") - clock.now());
  folder.write("pause", "");
  send();
  EXPECT_EQ(http.next().header("Authorization"), "Bearer token-1") << "the old token serves meanwhile";
  std::filesystem::remove(folder / "pause");
  wait_until([this] { return request().header("Authorization") == "Bearer token-2"; });
}

TEST_F(Configs, RequestsWaitForOneRunOfAPluginAndNothingElseDoes) {
  connect_through_plugin();
  folder.write("pause", "");
  send();
  send();
  clock.pass(1s);
  EXPECT_THAT(http.waiting, IsEmpty());
  std::filesystem::remove(folder / "pause");
  EXPECT_EQ(next_request().header("Authorization"), "Bearer token-1");
  EXPECT_EQ(next_request().header("Authorization"), "Bearer token-1");
}

TEST_F(Configs, APluginThatFailsIsTriedAgainAndCostsNoRequestItsTurn) {
  folder.write("kube/login", "#!/bin/sh\nexit 1");
  connect({}, load_user("exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login}"));
  int failures = 0;
  for (int call = 0; call < 40; ++call) client->send({}, [&failures](const ApiReply&) { ++failures; });
  wait_until([&failures] { return failures == 40; });
  folder.write("kube/login", R"(#!/bin/sh
echo '{"status": {"token": "mended"}}')");
  clock.pass(5s);
  EXPECT_EQ(request().header("Authorization"), "Bearer mended");
}

TEST_F(Configs, ManyRefusalsRunThePluginOnce) {
  connect_through_plugin();
  request().reply(200);
  clock.pass(24h);
  const Exchange first = request();
  const Exchange second = request();
  clock.pass(1s);
  first.reply(401);
  second.reply(401);
  EXPECT_EQ(next_request().header("Authorization"), "Bearer token-2");
  EXPECT_EQ(next_request().header("Authorization"), "Bearer token-2");
}

TEST_F(Configs, APluginGetsItsArgumentsVariablesAndClusterAndMayGiveACertificate) {
  folder.write(
      "kube/login",
      concat("#!/bin/sh\nprintf %s \"$KUBERNETES_EXEC_INFO\" >", folder / "info", '\n',
             R"(printf '{"status":{"clientCertificateData":"%s","clientKeyData":"%s"}}' "$1" "$KEY")"));
  connect({},
          load_user("exec: {apiVersion: client.authentication.k8s.io/v1, command: ./login, args: ['a; $b'], "
                    "env: [{name: KEY, value: k}], provideClusterInfo: true}"));
  const net::Tls tls = request().request.tls;
  EXPECT_EQ(tls.certificate, "a; $b");
  EXPECT_EQ(tls.key, "k");
  std::string info;
  std::getline(std::ifstream(folder / "info"), info);
  EXPECT_THAT(info, is_json(R"({"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1",
                               "spec": {"interactive": false, "cluster": {"server": "https://a"}}})"));
}

TEST_F(Configs, APluginThatGivesNothingIsExplainedAndNothingIsSent) {
  EXPECT_THAT(refusal_of_plugin("command: ./absent, installHint: brew it"),
              HasSubstr("No such file or directory; brew it"));
  EXPECT_THAT(refusal_of_plugin("command: 'false'"), HasSubstr("failed with status 1"));
  EXPECT_THAT(refusal_of_plugin("command: 'true', interactiveMode: Always"), HasSubstr("no terminal"));
  EXPECT_THAT(refusal_of_plugin("command: head, args: [-c, 2M, /dev/zero]"), HasSubstr("printed more than"));
  const std::string garbled = refusal_of_plugin("command: echo, args: [hunter2]");
  EXPECT_THAT(garbled, HasSubstr("printed no ExecCredential"));
  EXPECT_THAT(garbled, Not(HasSubstr("hunter2")));
}

}  // namespace
}  // namespace nodesmith::kube
