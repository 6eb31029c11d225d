#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "model/catalog.hpp"

// Instance types that are bought only on purpose, since their price misleads: bare metal is slow to start, an
// accelerator's quota is scarce, and a burstable type throttles, or bills more, above a share of its CPUs.
namespace nodesmith {

// A set of the bits below. An ordinary type has none.
using Specialties = std::uint8_t;

namespace specialty {
inline constexpr Specialties kBareMetal = 1;
inline constexpr Specialties kAccelerator = 2;  // A GPU or a fraction of one, an FPGA, or the like.
inline constexpr Specialties kBurstable = 4;
inline constexpr Specialties kFractionalGpu = 8;  // It counts as one GPU, with a part of the memory.
}  // namespace specialty

// Those of Azure and Google Cloud, which no label tells from their neighbours.
inline constexpr std::array<std::string_view, 9> kFractionalGpuTypes{
    "Standard_NV6ads_A10_v5", "Standard_NV12ads_A10_v5", "Standard_NV18ads_A10_v5",
    "Standard_NV4as_v4",      "Standard_NV8as_v4",       "Standard_NV16as_v4",
    "g4-standard-6",          "g4-standard-12",          "g4-standard-24"};

// Read from the type's name, labels and resources, so that it is the same in an exported catalog.
[[nodiscard]] Specialties specialties_of(const InstanceType& type);

// Those of the type's specialties that the requirements do not name. An `In` on the type names all of them,
// one on the family or the category all but bare metal, and one on the size bare metal, and burstable if it
// lists a size below `medium`. Requiring a label of GPUs or accelerators names those. A fraction of a GPU, or
// a shared core, is named only by its type or by a family that has nothing else.
[[nodiscard]] Specialties unnamed_specialties(const InstanceType& type, const Requirements& requirements);

// Whether `a` is a proper subset of `b`.
[[nodiscard]] constexpr bool is_plainer(Specialties a, Specialties b) { return a != b && (a & b) == a; }

// For messages: `bare metal with an accelerator`.
[[nodiscard]] std::string describe_specialties(Specialties specialties);

}  // namespace nodesmith
