// What the readers refuse at once, so that a small file cannot ask for all of the machine.
// docs/limits.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/index.hpp"

namespace cinch::limits {

/// A fuzzer's limits are lower, so that a large allocation shows a check to be missing.
constexpr std::uint32_t power_of_two(int exponent) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  exponent -= 10;
#endif
  return std::uint32_t{1} << exponent;
}

/// Of what comes out of one compressed file, pipe or device.
inline constexpr std::size_t kFileBytes = power_of_two(31);

/// Formulas are walked by recursion, so their depth must fit any thread's stack.
inline constexpr Index kNesting = 2000;
/// Of a property: its inputs, and likewise its outputs.
inline constexpr Index kVariables = power_of_two(24);
inline constexpr Index kNetworks = 256;

/// Of any tensor. It keeps every position within an Index, and the product of two lengths far
/// from overflow.
inline constexpr std::int64_t kElements = power_of_two(28);
/// Of a tensor that is an input or the result of arithmetic.
inline constexpr std::int64_t kValues = power_of_two(25);
/// Of one operator: the places at which a kernel, a window or a sparse weight meets its input.
inline constexpr std::int64_t kLinks = power_of_two(26);
/// A model's graph may take this much memory, and more for each number that the model stores.
inline constexpr std::size_t kGraphBytes = power_of_two(31);
inline constexpr std::size_t kGraphBytesPerNumber = 64;

}  // namespace cinch::limits
