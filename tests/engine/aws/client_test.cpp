#include "providers/aws/api/client.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "world.hpp"

namespace nodesmith::testing {
namespace {

using enum InjectedFault::Kind;
using aws::Service;

class Calling : public ::testing::Test {
 protected:
  Calling() { std::filesystem::create_directories(home / ".aws/sso/cache"); }
  ~Calling() override { std::filesystem::remove_all(home); }

  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(home / name) << text;
    return home / name;
  }

  // Each returns the error, or an empty text.
  std::string connect(aws::Variables variables) {
    variables["HOME"] = home;
    client.emplace(std::move(variables), line, clock, log);
    return await([this](const aws::Completion& done) { client->connect(done); });
  }
  std::string send(const aws::AwsCall& call = {Service::kEc2, "DescribeSubnets"},
                   const aws::Reader& read = {}) {
    if (!client) connect(FakeAws::variables());
    return await([&](const aws::Completion& done) { client->send(call, read, done); });
  }
  std::string await(const std::function<void(const aws::Completion&)>& start) {
    std::optional<std::string> result;
    start([&](const aws::Outcome& error) { result = error ? error->text() : ""; });
    while (!result) clock.run_until(clock.now() + 1s);
    return *result;
  }

  std::vector<std::string> actions() const {
    std::vector<std::string> all(aws.requests.size());
    std::ranges::transform(aws.requests, all.begin(), &AwsRequest::action);
    return all;
  }
  std::string signature() const { return aws.requests.back().header("Authorization"); }
  void fail(const std::string& action, int times, const InjectedFault& fault) {
    aws.fault = [=](const AwsRequest& request) mutable {
      return request.action == action && times-- > 0 ? fault : InjectedFault();
    };
  }

  std::filesystem::path home = concat(::testing::TempDir(), "nodesmith-aws-", getpid());
  simulation::VirtualClock clock{simulation::Simulation::kStart};
  FakeAws aws{clock};
  FakeAws::Connection line{aws, clock};
  Transcript log;
  std::optional<aws::AwsClient> client;
};

// `get-vanilla-query-order-key-case`, of AWS's test suite for Signature Version 4.
TEST(Signing, GivesThePublishedSignature) {
  net::Request request{.url = "https://example.amazonaws.com:443/?Param2=value2&Param1=value1"};

  aws::sign(request, {"AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"}, "service", "us-east-1",
            *parse_time("2015-08-30T12:36:00Z"));

  EXPECT_THAT(request.headers.back().second,
              ::testing::EndsWith("b97d918cfa904a5beff61c982a1b6f458b799221646efd99d3219ec94cdf2500"));
}

TEST(Endpoints, FollowThePartitionAndTheOverrides) {
  const auto url = [](Service service, const std::string& region, aws::Variables variables = {}) {
    return aws::request_for({service, "Any"}, aws::Environment(std::move(variables)), region, nullptr, {})
        .url;
  };
  const aws::Variables overrides{{"AWS_ENDPOINT_URL", "http://127.0.0.1:1/"},
                                 {"AWS_ENDPOINT_URL_SQS", "http://127.0.0.1:2"}};

  EXPECT_EQ(url(Service::kEc2, "cn-north-1"), "https://ec2.cn-north-1.amazonaws.com.cn/");
  EXPECT_EQ(url(Service::kIam, "eu-west-1"), "https://iam.amazonaws.com/");
  EXPECT_EQ(url(Service::kIam, "us-gov-east-1"), "https://iam.us-gov.amazonaws.com/");
  EXPECT_EQ(url(Service::kPricing, "eu-west-1"), "https://api.pricing.eu-central-1.amazonaws.com/");
  EXPECT_EQ(url(Service::kEc2, "eusc-de-east-1"), "https://ec2.eusc-de-east-1.amazonaws.eu/");
  EXPECT_EQ(url(Service::kPricing, "us-iso-west-1"), "https://api.pricing.us-iso-east-1.c2s.ic.gov/");
  EXPECT_EQ(url(Service::kEc2, "eu-west-1", overrides), "http://127.0.0.1:1/");
  EXPECT_EQ(url(Service::kSqs, "eu-west-1", overrides), "http://127.0.0.1:2/");
}

// tests/cluster/test_aws_requests.py compares the hosts of these calls with botocore's.
TEST_F(Calling, EveryPartitionIsCalled) {
  for (const char* region : {"ap-east-1", "cn-north-1", "eu-isoe-west-1", "eusc-de-east-1", "us-gov-east-1",
                             "us-iso-west-1", "us-isob-west-1", "us-isof-east-1"}) {
    aws::Variables variables = FakeAws::variables();
    variables["AWS_REGION"] = region;
    ASSERT_EQ(connect(variables), "");

    EXPECT_EQ(send(), "");
    EXPECT_EQ(send({Service::kIam, "ListInstanceProfiles"}), "");
    EXPECT_EQ(send({Service::kPricing, "GetProducts", {{"ServiceCode", R"("AmazonEC2")"}}}), "");
  }
}

TEST_F(Calling, KeysInTheEnvironmentComeFirst) {
  aws::Variables variables = FakeAws::variables();
  variables["AWS_ACCESS_KEY_ID"] = "AKIA1";
  variables["AWS_SECRET_ACCESS_KEY"] = "SECRET-of-AKIA1\n";
  write(".aws/credentials", "[default]\naws_access_key_id=AKIA2\naws_secret_access_key=SECRET-of-AKIA2");

  EXPECT_EQ(connect(variables), "");
  EXPECT_EQ(send({Service::kEc2,
                  "DescribeSubnets",
                  {{"Filter.1.Name", "tag:naïve"}, {"Filter.1.Value.1", "a b+c&d=~*"}}}),
            "");
  EXPECT_THAT(signature(), HasSubstr("Credential=AKIA1/20260105/us-east-1/ec2/"));
}

TEST_F(Calling, AWebIdentityTokenIsReadAgainAtEachRenewal) {
  connect({{"AWS_REGION", "us-east-1"},
           {"AWS_ROLE_ARN", "arn:aws:iam::111122223333:role/controller"},
           {"AWS_WEB_IDENTITY_TOKEN_FILE", write("token", "first\n")}});
  write("token", "second");
  clock.run_until(clock.now() + 56min);

  EXPECT_EQ(send(), "");
  EXPECT_THAT(actions(),
              ElementsAre("AssumeRoleWithWebIdentity", "DescribeSubnets", "AssumeRoleWithWebIdentity"));
  EXPECT_EQ(aws.requests.front()["WebIdentityToken"], "first");
  EXPECT_EQ(aws.requests.back()["WebIdentityToken"], "second");
}

TEST_F(Calling, AProfileAssumesItsRoleWithTheKeysOfItsSource) {
  write(".aws/config",
        "\xEF\xBB\xBF[profile  work]\r\nrole_arn = arn:aws:iam::111122223333:role/admin\r\n; a remark\r\n"
        "region = eu-west-2\r\ns3 =\r\n  region = elsewhere\r\nsource_profile = base\r\nexternal_id = "
        "ours\r\n");
  write(".aws/credentials", "[base]\naws_access_key_id = AKIA2\naws_secret_access_key = SECRET-of-AKIA2\n");

  EXPECT_EQ(connect({{"AWS_PROFILE", "work"}}), "");
  EXPECT_THAT(signature(), HasSubstr("AKIA2/20260105/eu-west-2/sts/"));
  EXPECT_EQ(send(), "");
  EXPECT_THAT(signature(), HasSubstr("ASIA1/"));
}

TEST_F(Calling, AProfileMayUseSingleSignOnOrAProcess) {
  write(".aws/config",
        concat("[profile sso]\nsso_session = org\nsso_account_id = 111122223333\nsso_role_name = Admin\n"
               "[sso-session org]\nsso_region = eu-north-1\n[profile process]\ncredential_process = cat ",
               write("keys",
                     R"({"Version": 1, "AccessKeyId": "AKIA3", "SecretAccessKey": "SECRET-of-AKIA3"})")));
  EXPECT_THAT(connect({{"AWS_PROFILE", "sso"}, {"AWS_REGION", "us-east-1"}}),
              HasSubstr("run `aws sso login`"));
  write(concat(".aws/sso/cache/", aws::hex(aws::sha1("org")), ".json"), R"({"accessToken": "sso-SECRET"})");

  EXPECT_EQ(connect({{"AWS_PROFILE", "sso"}, {"AWS_REGION", "us-east-1"}}), "");
  EXPECT_THAT(aws.requests.back().raw.url, HasSubstr("portal.sso.eu-north-1."));
  EXPECT_EQ(send(), "");
  EXPECT_EQ(connect({{"AWS_PROFILE", "process"}, {"AWS_REGION", "us-east-1"}}), "");
  EXPECT_EQ(send(), "");
  EXPECT_THAT(signature(), HasSubstr("AKIA3/"));
}

TEST_F(Calling, InstanceMetadataGivesTheRegionAndTheKeys) {
  EXPECT_EQ(connect({{"AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://127.0.0.1/"}}), "");

  EXPECT_EQ(aws.requests.back().raw.url,
            "http://127.0.0.1/latest/meta-data/iam/security-credentials/node-role");
  EXPECT_TRUE(aws.requests.back().raw.direct);
  EXPECT_EQ(send(), "");
  EXPECT_THAT(signature(), HasSubstr("/eu-west-1/ec2/"));
}

TEST_F(Calling, ASourceThatIsBrokenIsNamedAndNoOtherIsTried) {
  write(".aws/config", "[profile loop]\nrole_arn = a\nsource_profile = loop\n");
  const auto with = [this](std::string_view name, const std::string& value) {
    aws::Variables variables = FakeAws::variables();
    variables[name] = value;
    return connect(variables);
  };

  EXPECT_THAT(with("AWS_ACCESS_KEY_ID", "AKIA1"), HasSubstr("AWS_SECRET_ACCESS_KEY"));
  EXPECT_THAT(with("AWS_WEB_IDENTITY_TOKEN_FILE", home / "absent"),
              HasSubstr("cannot read the web identity token"));
  EXPECT_THAT(with("AWS_PROFILE", "typo"), HasSubstr("profile typo is not in the shared config"));
  EXPECT_THAT(with("AWS_PROFILE", "loop"), HasSubstr("loop of source profiles"));
  EXPECT_THAT(with("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1.example.com/"),
              HasSubstr("must use https"));
  EXPECT_THAT(connect({{"AWS_EC2_METADATA_DISABLED", "true"}}), HasSubstr("no AWS credentials"));
  EXPECT_THAT(actions(), IsEmpty());
}

TEST_F(Calling, KeysThatAreRejectedAreRenewedOnce) {
  send();
  aws.revoke_keys();
  EXPECT_EQ(send(), "");
  EXPECT_THAT(signature(), HasSubstr("ASIA2/"));

  fail("DescribeSubnets", 100, {kRefused, "AuthFailure", "bad keys"});
  EXPECT_EQ(send(), "ec2:DescribeSubnets failed: AuthFailure: bad keys");
  EXPECT_THAT(aws.sent("/v1/credentials"), SizeIs(3));
}

TEST_F(Calling, PagesAreFollowedAndAThrottledOneIsAskedForAgain) {
  aws.page_size = 1;
  aws.fault = [times = 4](const AwsRequest& request) mutable {
    return request["NextToken"] == "1" && times-- > 0 ? InjectedFault{kRefused, "RequestLimitExceeded"}
                                                      : InjectedFault();
  };
  std::vector<std::string> ids;
  const Time start = clock.now();

  EXPECT_EQ(send({Service::kEc2, "DescribeSubnets"},
                 [&](Field page) {
                   for (const Field item : page["subnetSet"].items())
                     ids.push_back(aws::text_of(item["subnetId"]));
                 }),
            "");
  EXPECT_THAT(ids, ElementsAre("subnet-a", "subnet-b", "subnet-c"));
  EXPECT_GE(clock.now() - start, 250ms + 500ms + 1s + 2s);
}

TEST_F(Calling, ACallThatMayHaveWorkedIsRepeatedOnlyIfThatIsSafe) {
  fail("DescribeSubnets", 100, {kReplyLost});

  EXPECT_THAT(send(), HasSubstr("timed out"));
  EXPECT_THAT(aws.sent("DescribeSubnets"), SizeIs(3));
  EXPECT_THAT(send({.action = "DescribeSubnets", .repeatable = false}), HasSubstr("timed out"));
  EXPECT_THAT(aws.sent("DescribeSubnets"), SizeIs(4));
}

TEST_F(Calling, AnErrorThatQuotesASecretLosesIt) {
  fail("DescribeSubnets", 1,
       {kRefused, "SignatureDoesNotMatch",
        "Bad token session-SECRET-of-ASIA1.\n\nThe Canonical String is SECRET"});

  EXPECT_EQ(send(), "ec2:DescribeSubnets failed: SignatureDoesNotMatch: Bad token session-[hidden].");
}

}  // namespace
}  // namespace nodesmith::testing
