#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "providers/aws/classes/lookups.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// An alias is looked up daily, by Karpenter too, so the images in a class that we take over may be up to a
// day behind `@latest`. They are kept for a day, or the move would replace every node at once. This gives the
// value of annotation::kKeepImages from now on; empty if the class has nothing to keep.
[[nodiscard]] std::string keep_images_value(const AwsContext& context, const Ec2Class& node_class);
// Whether the class has that annotation, and it still holds.
[[nodiscard]] bool keeps_images(const AwsContext& context, const Ec2Class& node_class);

// Resolves `amiSelectorTerms`, and remembers SSM's parameters for a while.
class ImageFinder {
 public:
  explicit ImageFinder(AwsContext& context) : context_(context) {}

  // Throws InputError for an alias that is unknown, or that this version of Kubernetes has no images for.
  void find(const Ec2Class& node_class, const Found<Image>& done);

  // Whether each of the images is still available, and not deprecated.
  void are_current(const std::vector<Image>& images, const std::function<void(const Outcome&, bool)>& done);

  // Why the class has no image, for its status.
  [[nodiscard]] std::string explain_none(const Ec2Class& node_class) const;

 private:
  struct ImageSearch;
  struct CachedParameter {
    std::string value;  // Empty if there is no such parameter.
    Time stale;
  };

  void read_parameter(const std::string& name, Duration lifetime, const Completion& done);
  void describe(const std::shared_ptr<ImageSearch>& search, const Found<Image>& done);

  AwsContext& context_;
  std::map<std::string, CachedParameter> parameters_;
};

}  // namespace nodesmith::aws
