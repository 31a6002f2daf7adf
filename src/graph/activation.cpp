#include "graph/activation.hpp"

namespace cinch {
namespace activation {
namespace {

/// With g(x) = a(x + bx^3), the second derivative of x(1 + tanh g) has the sign of
/// 2g' + xg'' - 2x g'^2 tanh g, which changes once for x > 0, near 1.42.
double tanh_gate_inflection(double a, double b) {
  double convex_side = 1;
  double concave_side = 2;
  for (int step = 0; step < 60; ++step) {
    const double x = (convex_side + concave_side) / 2;
    const double rate = a * (1 + (3 * b * x * x));
    const double bend = (2 * rate) + (6 * a * b * x * x) -
                        (2 * x * rate * rate * std::tanh(a * (x + (b * x * x * x))));
    (bend > 0 ? convex_side : concave_side) = x;
  }
  return convex_side;
}

}  // namespace

GeluTanh::GeluTanh() : GeluTanh(sqrt(Interval(2) / near(std::numbers::pi)), near(0.044715)) {}

GeluTanh::GeluTanh(Interval scale, Interval cubic)
    : scale_(scale),
      cubic_(cubic),
      inflection_(tanh_gate_inflection(scale.centre(), cubic.centre())) {}

}  // namespace activation

bool is_continuous(const Activation& function) {
  if (const auto* power = std::get_if<activation::Power>(&function))
    return power->whole() && power->exponent > 0;
  return !jumps(function) && !std::holds_alternative<activation::Reciprocal>(function) &&
         !std::holds_alternative<activation::Log>(function);
}

}  // namespace cinch
