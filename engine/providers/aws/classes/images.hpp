#pragma once

#include <map>
#include <memory>
#include <string>

#include "providers/aws/classes/lookups.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// Resolves `amiSelectorTerms`, and remembers SSM's parameters for a while.
class ImageFinder {
 public:
  explicit ImageFinder(Context& context) : context_(context) {}

  // Throws InputError for an alias that is unknown, or that this version of Kubernetes has no images for.
  void find(const Ec2Class& node_class, const Found<Image>& done);

  // Why the class has no image, for its status.
  [[nodiscard]] std::string explain_none(const Ec2Class& node_class) const;

 private:
  struct Search;
  struct Parameter {
    std::string value;  // Empty if there is no such parameter.
    Time stale;
  };

  void read_parameter(const std::string& name, Duration lifetime, const Client::Done& done);
  void describe(const std::shared_ptr<Search>& search, const Found<Image>& done);

  Context& context_;
  std::map<std::string, Parameter> parameters_;
};

}  // namespace nodesmith::aws
