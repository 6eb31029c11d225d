#pragma once

#include "base/random.hpp"
#include "base/time.hpp"

namespace nodesmith::simulation {

// A time that something takes: any from `least` to `most`, with equal chance.
struct Span {
  Duration least{};
  Duration most{};
};

class Chance : public Random {
 public:
  using Random::Random;

  bool of(double probability) { return probability > 0 && fraction() < probability; }
  Duration within(Span span) {
    return span.most > span.least ? span.least + Duration(below((span.most - span.least).count() + 1))
                                  : span.least;
  }
};

}  // namespace nodesmith::simulation
