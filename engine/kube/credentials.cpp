#include "kube/credentials.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "document/files.hpp"

namespace nodesmith::kube {
namespace {

constexpr Duration kFileLife = std::chrono::minutes(1);
constexpr Duration kAheadOfExpiry = std::chrono::seconds(30);
// A plugin that fails, or whose tokens are refused, is not run for every request.
constexpr Duration kLeastLife = std::chrono::seconds(5);
constexpr Duration kPollEvery(10);

void read_into(std::string& data, const std::string& file) {
  if (!file.empty()) data = read_file({file}, nullptr);
}

}  // namespace

CredentialSource::CredentialSource(Config config, bool interactive, Clock& clock)
    : config_(std::move(config)), interactive_(interactive), clock_(clock) {}

void CredentialSource::when_ready(std::function<void()> task) {
  if (!plugin_ && clock_.now() >= fresh_until_) refresh();
  if (plugin_ && (refused_ || clock_.now() >= usable_until_)) return waiting_.push_back(std::move(task));
  task();
}

void CredentialSource::refresh() {
  try {
    read_files();
    if (config_.exec) {
      plugin_.emplace(*config_.exec, interactive_);
      return clock_.after(kPollEvery, [this] { poll_plugin(); });
    }
    refreshed_ = clock_.now();
    fresh_until_ = refreshed_ + kFileLife;
    usable_until_ = Time::max();
  } catch (const InputError& error) {
    note_failure(error.what());
  }
}

void CredentialSource::read_files() {
  read_into(config_.tls.authority, config_.authority_file);
  read_into(config_.tls.certificate, config_.certificate_file);
  read_into(config_.tls.key, config_.key_file);
  if (!config_.token_file.empty()) {
    const std::string token = read_file({config_.token_file}, nullptr);
    if (trimmed(token).empty()) throw InputError({config_.token_file}, "holds no token");
    config_.authorization = concat("Bearer ", trimmed(token));
  }
}

void CredentialSource::poll_plugin() {
  try {
    auto credential = plugin_->poll();
    if (!credential) return clock_.after(kPollEvery, [this] { poll_plugin(); });
    accept(std::move(*credential));
  } catch (const InputError& error) {
    note_failure(error.what());
  }
  plugin_.reset();
  refused_ = false;
  for (const auto& task : std::exchange(waiting_, {})) task();
}

void CredentialSource::accept(ExecCredential credential) {
  config_.authorization = credential.token.empty() ? "" : "Bearer " + credential.token;
  if (!credential.certificate.empty()) {
    config_.tls.certificate = std::move(credential.certificate);
    config_.tls.key = std::move(credential.key);
  }
  refreshed_ = clock_.now();
  usable_until_ = std::max(credential.expires.value_or(Time::max()), refreshed_ + kLeastLife);
  fresh_until_ = std::max(usable_until_ - kAheadOfExpiry, refreshed_ + kLeastLife);
}

void CredentialSource::note_failure(std::string error) {
  error_ = std::move(error);
  refreshed_ = clock_.now();
  fresh_until_ = refreshed_ + kLeastLife;
}

void CredentialSource::sign(net::Request& request) const {
  if (clock_.now() >= usable_until_) throw InputError({}, error_);
  request.tls = config_.tls;
  request.proxy = config_.proxy;
  // As with kubectl, a secret never goes over plain HTTP.
  if (!config_.authorization.empty() && config_.server.starts_with("https://"))
    request.headers.emplace_back("Authorization", config_.authorization);
  request.headers.insert(request.headers.end(), config_.impersonation.begin(), config_.impersonation.end());
}

bool CredentialSource::invalidate(Time signed_at) {
  if (refreshed_ > signed_at) return true;
  if (!config_.exec && config_.token_file.empty() && config_.certificate_file.empty()) return false;
  if (config_.exec && signed_at < refreshed_ + kLeastLife) return false;
  fresh_until_ = Time::min();
  refused_ = true;
  return true;
}

}  // namespace nodesmith::kube
