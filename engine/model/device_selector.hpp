#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "model/devices.hpp"

namespace nodesmith {

namespace cel {
struct SyntaxTree;
}

// What a selector says of a device.
struct Verdict {
  enum class Outcome : std::uint8_t {
    kNo,
    kYes,
    kError,    // kube-scheduler gives the pod no node.
    kUnknown,  // We cannot tell.
  };

  Outcome outcome = Outcome::kNo;
  std::string message;  // For the last two. It continues "the selector ...".
};

// A CEL expression of a DeviceClass or of a request. docs/gpus.md lists the subset that is understood.
class DeviceSelector {
 public:
  explicit DeviceSelector(std::string_view expression);

  // Why it cannot be run, if so. It is invalid if the API server would refuse it too.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }
  [[nodiscard]] bool is_invalid() const { return is_invalid_; }

  [[nodiscard]] Verdict test(const Device& device) const;

 private:
  std::shared_ptr<const cel::SyntaxTree> tree_;
  std::string complaint_;
  bool is_invalid_ = false;
};

}  // namespace nodesmith
