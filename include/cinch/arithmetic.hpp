#pragma once

#include <cstdint>

namespace cinch {

/// What a proof is asked to be about.
enum class Semantics : std::uint8_t {
  real,  ///< The stored weights, in real arithmetic.
  /// That, and every run in the model's own precision, however its sums are ordered.
  floating_point,
};

/// What an answer is about.
enum class Arithmetic : std::uint8_t { real, float32, float64 };

}  // namespace cinch
