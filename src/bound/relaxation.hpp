// Trusted: the relaxation rule. Every plane holds in real arithmetic on the whole of its domain.
#pragma once

#include <array>
#include <climits>
#include <cstdint>
#include <optional>

#include "graph/activation.hpp"

namespace cinch {

inline constexpr int kMostPlanes = 6;

/// `slopes . operands + offset`. An activation has one operand and a product two.
struct Plane {
  std::array<double, 2> slopes;
  double offset;
};

/// Planes on one side of a function, in order of slope. There is at least one.
struct Fan {
  int size = 0;
  int start = 0;  ///< The tightest at the middle of the domain.
  std::array<Plane, kMostPlanes> planes;
};

struct Relaxation {
  std::array<Fan, 2> sides;  ///< Lower, upper.
  Interval image;
  bool exact = false;  ///< The function is linear here, so nothing is gained by splitting.
};

/// The values that a neuron may take. Where an activation jumps, a closed range cannot tell which
/// side of the jump is meant, so the pieces say that. A staircase's are numbered by their values.
struct Domain {
  Interval range;
  int first_piece = INT_MIN;
  int last_piece = INT_MAX;
};

/// Divides a domain into the values up to `point` and those from it on.
struct Cut {
  double point = 0;
  std::optional<int> last_piece_below;  ///< Set if the point ends a piece.

  [[nodiscard]] Domain side(Domain domain, bool above) const;
};

/// How many planes a curved activation gets. Fixed slopes use only one on each side.
enum class Detail : std::uint8_t { coarse, fine };

Relaxation relax(const Activation& function, const Domain& domain, Detail detail);
Relaxation relax_product(Interval left, Interval right);
Interval image(const Activation& function, Interval range);
bool is_linear(const Activation& function, Interval range);

/// Where a piece ends, as domains number them.
double piece_end(const Activation& function, int piece);

/// At the kink or jump nearest the middle, or else at the middle. Nothing if neither gains.
std::optional<Cut> choose_cut(const Activation& function, const Domain& domain);
std::optional<Cut> bisect(Interval range);

}  // namespace cinch
