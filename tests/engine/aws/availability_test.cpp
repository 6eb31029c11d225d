#include "providers/aws/classes/availability.hpp"

#include "world.hpp"

namespace nodesmith::testing {
namespace {

// As with the real clock, setting the time does not move the timers.
class SettableClock final : public Clock {
 public:
  explicit SettableClock(Clock& steady) : steady_(steady) {}

  [[nodiscard]] Time now() const override { return steady_.now() + offset; }
  void after(Duration delay, std::function<void()> task) override { steady_.after(delay, std::move(task)); }

  Duration offset{};

 private:
  Clock& steady_;
};

TEST(Availability, AShortageEndsThreeMinutesAfterItWasLastSeenThoughTheClockIsSetBack) {
  AwsWorld world;
  simulation::Simulation& sim = world.sim;
  simulation::Process process(sim.server, sim.clock, sim.faults, sim.random, {});
  FakeAws::Connection line(world.aws, process);
  SettableClock clock(sim.clock);
  aws::AwsContext context(world.settings, world.variables, line, process, clock, world.log);
  aws::Ec2Availability availability(context);

  availability.mark_unavailable({"spot", "m5.large", "us-east-1a"});
  world.run_for(1min);
  availability.mark_unavailable({"spot", "m5.large", "us-east-1a"});
  clock.offset = -5s;

  world.run_for(179s);
  EXPECT_TRUE(availability.has_shortages());
  world.run_for(2s);
  EXPECT_FALSE(availability.has_shortages());
}

}  // namespace
}  // namespace nodesmith::testing
