#pragma once

#include <array>

#include "backend/buffers.hpp"
#include "bound/enclosure.hpp"

namespace cinch {

/// How far a neuron's planes are from its function, as a tent over its range on each side.
struct Gap {
  Interval range;
  std::array<double, 2> height{};  ///< Lower side, upper side.
  std::array<double, 2> peak{};

  /// What the relaxation may cost a bound, given the multiplier on the neuron's output.
  [[nodiscard]] double cost(double multiplier) const {
    return std::abs(multiplier) * height[multiplier < 0 ? 1 : 0];
  }
  [[nodiscard]] backend::Tents tents() const;
};

Gap measure_gap(const Program& program, Index neuron, const std::array<Domain, 2>& operands,
                const Relaxation& relaxation);

/// By relaxed neuron of the enclosure.
void measure_gaps(const Enclosure& enclosure, std::vector<Gap>& gaps);
std::vector<backend::Tents> measure_tents(const Enclosure& enclosure);

}  // namespace cinch
