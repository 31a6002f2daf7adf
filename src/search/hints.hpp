#pragma once

#include <memory>
#include <vector>

#include "bound/dual.hpp"

namespace cinch {

/// Where a subproblem's ascent ended, for both of its halves to go on from.
class Hints {
 public:
  /// `parent` holds the hints that the lane started from, if any.
  Hints(const Dual& dual, int lane, WarmStart start, const Hints* parent)
      : start_(std::move(start)),
        scales_(parent != nullptr ? parent->scales_ : std::vector<float>()) {
    for (std::size_t k = 0; k < dual.multipliers(lane); ++k)
      multipliers_.push_back(static_cast<float>(dual.multiplier(lane, k)));
    // At a root they are the atoms' and those of splits made before this search.
    if (parent == nullptr) scales_.assign(multipliers_.size(), multipliers_.size() > 1 ? 1 : 0);
  }

  /// A split's multiplier moves on the scale of the one on its neuron's output.
  void add_split(double output_multiplier) {
    constexpr double kRelativeRate = 2;
    multipliers_.push_back(0);
    scales_.push_back(static_cast<float>(kRelativeRate * std::abs(output_multiplier)));
  }

  void resume(Dual& dual, int lane) const {
    dual.resume(lane, start_);
    for (std::size_t k = 0; k < multipliers_.size(); ++k)
      dual.set_multiplier(lane, k, multipliers_[k], scales_[k]);
  }

  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Hints) + (start_.positions.size * sizeof(std::uint16_t)) +
           std::span(start_.rows).size_bytes() + (2 * std::span(scales_).size_bytes());
  }

 private:
  WarmStart start_;
  std::vector<float> multipliers_;
  std::vector<float> scales_;
};

}  // namespace cinch
