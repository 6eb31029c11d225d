#include "controller/slow_scene.hpp"

namespace nodesmith::testing {

using controller::PodPlacement;

INSTANTIATE_TEST_SUITE_P(, EitherPlacement, ::testing::Values(PodPlacement::kBind, PodPlacement::kScheduler),
                         [](const auto& test) {
                           return test.param == PodPlacement::kBind ? "Bind" : "Scheduler";
                         });

}  // namespace nodesmith::testing
