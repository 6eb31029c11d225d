#include "programs/controller/version.hpp"

namespace nodesmith::program {

std::string_view version() { return NODESMITH_VERSION; }
std::string_view commit() { return NODESMITH_COMMIT; }
std::string_view architecture() { return NODESMITH_ARCHITECTURE; }

}  // namespace nodesmith::program
