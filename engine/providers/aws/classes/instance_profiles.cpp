#include "providers/aws/classes/instance_profiles.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr Duration kTrusted = 15min;
constexpr Duration kGrace = 1h;

bool is_missing(const Outcome& error) { return error && error->code == "NoSuchEntity"; }

std::string role_in(Field profile) {
  const Field::Children roles = profile["Roles"].items();
  return roles.empty() ? "" : text_of((*roles.begin())["RoleName"]);
}

}  // namespace

std::string InstanceProfiles::cluster_path() const {
  return concat("/karpenter/", context_.client.region(), '/', context_.settings.cluster_name, '/');
}

std::string InstanceProfiles::path_of(const Meta& node_class) const {
  return concat(cluster_path(), node_class.uid, '/');
}

// The name follows from the class and the role, so a crash leaves no second profile behind.
InstanceProfiles::InstanceProfile InstanceProfiles::profile_for(const Ec2Class& node_class) const {
  const std::string written = text_of(node_class.spec()["role"]);
  const std::string role = written.substr(written.rfind('/') + 1);
  return {concat(context_.settings.cluster_name, '_',
                 fingerprint(concat(node_class.record->meta.uid, '/', role))),
          role};
}

void InstanceProfiles::ensure(const Ec2Class& node_class, const OnName& done) {
  const Field spec = node_class.spec();
  if (spec["instanceProfile"]) return done(std::nullopt, text_of(spec["instanceProfile"]));
  spec["role"].required();
  const std::string prefix = context_.settings.cluster_name + '_';
  WantedProfile wanted{profile_for(node_class), path_of(node_class.record->meta),
                       context_.tags_for(node_class.tags, node_class.name())};
  wanted.tags[label::kRegion] = context_.client.region();
  const std::string current = node_class.status.instance_profile;
  if (!current.starts_with(prefix) || current == wanted.profile.name) return make(wanted, done);
  look_up(current, [=, this](const Outcome& error, const std::string& its_role) {
    if (error && !is_missing(error)) return done(error, "");
    its_role == wanted.profile.role ? done(std::nullopt, current) : make(wanted, done);
  });
}

void InstanceProfiles::look_up(const std::string& name, const OnName& done) {
  if (const auto known = roles_.find(name);
      known != roles_.end() && known->second.second > context_.clock.now())
    return done(std::nullopt, known->second.first);
  context_.client.fetch<std::string>(
      {Service::kIam, "GetInstanceProfile", {{"InstanceProfileName", name}}},
      [](Field reply, std::string& role) { role = role_in(reply["InstanceProfile"]); },
      [=, this](const Outcome& error, const std::string& role) {
        if (!role.empty()) roles_[name] = {role, context_.clock.now() + kTrusted};
        done(error, role);
      });
}

void InstanceProfiles::make(const WantedProfile& wanted, const OnName& done) {
  const InstanceProfile profile = wanted.profile;
  look_up(profile.name, [=, this](const Outcome& error, const std::string& role) {
    if (!error) return role == profile.role ? done(std::nullopt, profile.name) : add_role(profile, done);
    if (!is_missing(error)) return done(error, "");
    AwsCall create{Service::kIam,
                   "CreateInstanceProfile",
                   {{"InstanceProfileName", profile.name}, {"Path", wanted.path}}};
    add_tags(create.parameters, "Tags.member", wanted.tags);
    context_.client.send(std::move(create), {}, [=, this](const Outcome& failed) {
      failed && failed->code != "EntityAlreadyExists" ? done(failed, "") : add_role(profile, done);
    });
  });
}

void InstanceProfiles::add_role(const InstanceProfile& profile, const OnName& done) {
  context_.client.send({Service::kIam,
                        "AddRoleToInstanceProfile",
                        {{"InstanceProfileName", profile.name}, {"RoleName", profile.role}}},
                       {}, [=, this](const Outcome& error) {
                         if (!error) roles_[profile.name] = {profile.role, context_.clock.now() + kTrusted};
                         done(error, error ? "" : profile.name);
                       });
}

void InstanceProfiles::remove(const InstanceProfile& profile, const Completion& done) {
  roles_.erase(profile.name);
  const Completion remove_profile = [=, this](const Outcome& error) {
    if (error && !is_missing(error)) return done(error);
    context_.client.send({Service::kIam, "DeleteInstanceProfile", {{"InstanceProfileName", profile.name}}},
                         {},
                         [done](const Outcome& failed) { done(is_missing(failed) ? std::nullopt : failed); });
  };
  if (profile.role.empty()) return remove_profile(std::nullopt);
  context_.client.send({Service::kIam,
                        "RemoveRoleFromInstanceProfile",
                        {{"InstanceProfileName", profile.name}, {"RoleName", profile.role}}},
                       {}, remove_profile);
}

void InstanceProfiles::remove_under(const std::string& path,
                                    const std::function<bool(const std::string&)>& is_garbage,
                                    const Completion& done) {
  if (context_.settings.isolated_vpc) return done(std::nullopt);  // IAM cannot be reached from there.
  context_.client.fetch<std::vector<InstanceProfile>>(
      {Service::kIam, "ListInstanceProfiles", {{"PathPrefix", path}}},
      [path](Field page, std::vector<InstanceProfile>& profiles) {
        for (const Field item : page["InstanceProfiles"].items()) {
          if (item["Path"].text_or("").starts_with(path))
            profiles.push_back({text_of(item["InstanceProfileName"]), role_in(item)});
        }
      },
      [=, this](const Outcome& error, const std::vector<InstanceProfile>& profiles) {
        if (error) return done(error);
        Join all(done);
        for (const InstanceProfile& profile : profiles) {
          if (is_garbage(profile.name)) remove(profile, all.part());
        }
      });
}

void InstanceProfiles::remove_all_of(const Ec2Class& node_class, const Completion& done) {
  // Without a role the controller may have no right to IAM. Profiles of an earlier role go as garbage.
  if (!node_class.spec()["role"]) return done(std::nullopt);
  remove_under(
      path_of(node_class.record->meta), [](const std::string&) { return true; },
      [this, done, own = profile_for(node_class)](const Outcome& error) {
        // Karpenter's policy before v1.7 allows no listing.
        if (!error || !error->is_denial() || error->action != "iam:ListInstanceProfiles") return done(error);
        look_up(own.name, [this, done, own](const Outcome& failed, const std::string& role) {
          if (failed) return done(is_missing(failed) ? std::nullopt : failed);
          remove({own.name, role}, done);
        });
      });
}

void InstanceProfiles::collect_garbage(const Completion& done) {
  const auto is_named = [this](const std::string& name) {
    const Cache& cache = context_.cache();
    for (const auto& record : cache.node_classes.all()) {
      if (record->document->root()["status"]["instanceProfile"].text_or("") == name) return true;
    }
    return std::ranges::any_of(cache.node_claims.all(), [&](const auto& claim) {
      return claim->meta.annotations.get(annotation::kProfile) == name;
    });
  };
  const auto is_garbage = [this, is_named](const std::string& name) {
    const Time now = context_.clock.now();
    const bool named = is_named(name);
    const bool garbage = !named && unused_since_.emplace(name, now).first->second + kGrace <= now;
    if (named || garbage) unused_since_.erase(name);
    return garbage;
  };
  if (context_.identity.confirmed_by_eks) return remove_under(cluster_path(), is_garbage, done);
  // A namesake would have the same path, but its classes have other uids.
  Join all(done);
  for (const auto& record : context_.cache().node_classes.all())
    remove_under(path_of(record->meta), is_garbage, all.part());
}

}  // namespace nodesmith::aws
