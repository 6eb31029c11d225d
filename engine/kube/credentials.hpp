#pragma once

#include <string>

#include "kube/config.hpp"

namespace nodesmith::kube {

// The credentials of a Config, kept fresh. Running an exec plugin blocks.
class Credentials {
 public:
  // `attended`: a person is there to answer an exec plugin.
  Credentials(Config config, bool attended);

  // Adds the headers and certificates. Throws InputError if there are none to be had.
  void sign(net::Request& request, Time now);
  // The server has refused those of a request signed at that time. Returns whether there may be newer ones.
  bool doubt(Time signed_at);

 private:
  void refresh(Time now);

  Config config_;
  bool attended_;
  Time refreshed_ = Time::min();
  Time fresh_until_ = Time::min();
  Time usable_until_ = Time::min();
  std::string fault_;
};

}  // namespace nodesmith::kube
