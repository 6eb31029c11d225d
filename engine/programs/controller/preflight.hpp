#pragma once

#include <functional>
#include <string>

#include "cluster/cache.hpp"
#include "kube/client.hpp"
#include "programs/controller/options.hpp"

namespace nodesmith::program {

// Checks that the API server answers, has CRDs that take our claims, and grants what these options need.
// `done` gets what is wrong and how to mend it, or nothing.
void preflight(const ProgramOptions& options, const Cache& cache, kube::ApiClient& client,
               std::function<void(const std::string& error)> done);

// `done` gets why the kinds of dynamic resource allocation cannot be read, or nothing; and an error if the
// server did not say.
void check_device_kinds(kube::ApiClient& client,
                        std::function<void(const std::string& why_not, const std::string& error)> done);

}  // namespace nodesmith::program
