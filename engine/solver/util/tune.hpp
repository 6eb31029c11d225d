#pragma once
#include <cstdlib>
#define TUNE(name, value) const double name = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value);
