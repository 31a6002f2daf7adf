// What the readers refuse at once, so that a small file cannot ask for all of the machine.
// docs/limits.md lists these.
#pragma once

#include <cstddef>
#include <cstdint>

#include "numeric/index.hpp"

namespace cinch::limits {

/// Of one file, decompressed. Protocol buffers, and so ONNX files, cannot be longer.
inline constexpr std::size_t kFileBytes = std::size_t{1} << 31;

/// Formulas are walked by recursion, so their depth must fit any thread's stack.
inline constexpr Index kNesting = 2000;

/// Of a property: its inputs, and likewise its outputs.
inline constexpr Index kVariables = Index{1} << 24;

}  // namespace cinch::limits
