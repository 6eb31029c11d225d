#pragma once

#include <cstdint>

// Input past one of these is refused. Each is well above what a real cluster gives.
namespace nodesmith::limit {

inline constexpr std::int64_t kFileBytes = std::int64_t{4} << 30;
// Of one document, or of one item of a List.
inline constexpr std::int64_t kDocumentBytes = std::int64_t{256} << 20;
inline constexpr std::int64_t kDocumentValues = 16'000'000;
inline constexpr int kNesting = 200;
// Anchors and aliases may copy this much memory in a file, and kAliasGrowth times the size of the text so
// far.
inline constexpr std::int64_t kAliasBytes = std::int64_t{32} << 20;
inline constexpr std::int64_t kAliasGrowth = 100;
inline constexpr std::int64_t kPods = 10'000'000;
inline constexpr std::int64_t kStaticNodes = 100'000;  // `replicas` of a NodePool.

}  // namespace nodesmith::limit
