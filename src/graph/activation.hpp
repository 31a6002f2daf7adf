// Each activation is described once, here. Evaluation, gradients, relaxations and split points are
// generic over the description:
//
//   pieces()            where the formula or the curvature changes, from left to right;
//   value(piece, x)     the formula of that piece, valid on its closure;
//   derivative(piece, x);
//   trend(x)            if it has only flats and jumps: the slope that a descent should follow.
//
// The argument is a float, a double, an outward-rounded Interval or a test's big float.
// Neighbouring pieces meet, unless one of them is a single point or the function is unbounded
// there.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>
#include <utility>
#include <variant>

#include "graph/pieces.hpp"

namespace cinch {

namespace activation {

using std::cos, std::erf, std::exp, std::expm1, std::floor, std::log, std::log1p, std::nearbyint,
    std::pow, std::sin, std::sqrt, std::tanh;
using enum Curvature;

/// A constant known to lie in `enclosure`.
template <class T>
CINCH_HOST_DEVICE T constant(Interval enclosure) {
  if constexpr (std::is_same_v<T, Interval>) {
    return enclosure;
  } else {
    return T(enclosure.centre());
  }
}

/// Outside its domain a function gives NaN when it is run, and may be anything in a proof.
template <class T>
CINCH_HOST_DEVICE T undefined() {
  if constexpr (std::is_same_v<T, Interval>) {
    return Interval::whole();
  } else {
    return T(std::numeric_limits<double>::quiet_NaN());
  }
}

/// The real number whose nearest double is given.
CINCH_HOST_DEVICE inline Interval near(double nearest) {
  return {next_down(nearest), next_up(nearest)};
}

/// `slope * x` below zero and `x` above: Relu, LeakyRelu, PRelu and Abs.
struct Rectifier {
  double slope = 0;

  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, linear}, {}}; }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int piece, T x) const {
    if (piece == 1) return x;
    return slope == 0 ? T(0) : T(slope) * x;
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T derivative(int piece, T /*x*/) const {
    return T(piece == 0 ? slope : 1);
  }
};

/// Needs `lowest < highest`; either may be infinite. HardSigmoid is an affine map and this.
struct Clip {
  double lowest = -kInfinity;
  double highest = kInfinity;

  [[nodiscard]] CINCH_HOST_DEVICE Pieces pieces() const {
    return {{lowest, linear, false}, {highest, linear}, {}};
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int piece, T x) const {
    return piece == 1 ? x : T(piece == 0 ? lowest : highest);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T /*x*/) {
    return T(piece == 1 ? 1 : 0);
  }
};

/// One value for each sign. Others than the defaults make comparisons.
struct Sign {
  double below = -1;
  double at = 0;
  double above = 1;

  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, linear, false}, {0, linear}, {}}; }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int piece, T /*x*/) const {
    if (piece == 1) return T(at);
    return T(piece == 0 ? below : above);
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T trend(T x) const {
    return T((above - below) / 2) / (T(1) + (x < T(0) ? -x : x));
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int /*piece*/, T /*x*/) {
    return T(0);
  }
};

struct Elu {
  double alpha = 1;

  [[nodiscard]] CINCH_HOST_DEVICE Pieces pieces() const {
    return {{0, alpha < 0 ? concave : convex}, {}};
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int piece, T x) const {
    return piece == 0 ? T(alpha) * expm1(x) : x;
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T derivative(int piece, T x) const {
    return piece == 0 ? T(alpha) * exp(x) : T(1);
  }
};

/// The curvature of every S-shaped activation.
struct SShaped {
  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, convex}, {kInfinity, concave}}; }
};

struct Sigmoid : SShaped {
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return T(1) / (T(1) + exp(-x));
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    const T tail = value(piece, piece == 0 ? x : -x);  // Near 0, so nothing cancels.
    return tail * (T(1) - tail);
  }
};

struct Tanh : SShaped {
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return tanh(x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    return T(4) * Sigmoid::derivative(piece, x + x);
  }
};

struct Softsign : SShaped {
  template <class T>
  CINCH_HOST_DEVICE static T value(int piece, T x) {
    return x / (T(1) + (piece == 0 ? -x : x));
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    const T divisor = T(1) + (piece == 0 ? -x : x);
    return T(1) / (divisor * divisor);
  }
};

struct Erf : SShaped {
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return erf(x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int /*piece*/, T x) {
    return constant<T>(near(2 * std::numbers::inv_sqrtpi)) * exp(-(x * x));
  }
};

struct Softplus {
  // Two forms of log(1 + e^x), neither of which overflows on its side of zero.
  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, convex}, {kInfinity, convex}}; }
  template <class T>
  CINCH_HOST_DEVICE static T value(int piece, T x) {
    return piece == 0 ? log1p(exp(x)) : x + log1p(exp(-x));
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    return Sigmoid::value(piece, x);
  }
};

struct HardSwish {
  CINCH_HOST_DEVICE static Pieces pieces() { return {{-3, linear}, {3, convex}, {}}; }
  template <class T>
  CINCH_HOST_DEVICE static T value(int piece, T x) {
    if (piece == 1) return x * (x + T(3)) / T(6);
    return piece == 0 ? T(0) : x;
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    if (piece == 1) return (x + x + T(3)) / T(6);
    return T(piece == 0 ? 0 : 1);
  }
};

/// The curvature of `x` times an S-shaped gate. No double equals the point of inflection; see
/// `kInflectionSlack` for how relaxations allow for that.
CINCH_HOST_DEVICE inline Pieces gated_pieces(double inflection) {
  return {{-inflection, concave}, {inflection, convex}, {kInfinity, concave}};
}

/// How far a derivative may run the wrong way between a stated point of inflection and the true
/// one. They are under 1e-12 apart and third derivatives are under 1, which gives 1e-24.
inline constexpr double kInflectionSlack = 1e-20;

struct Gelu {
  CINCH_HOST_DEVICE static Pieces pieces() { return gated_pieces(std::numbers::sqrt2); }
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return x * (T(1) + erf(x / sqrt(T(2)))) / T(2);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    const T scaled = x / sqrt(T(2));
    return (T(1) + erf(scaled) + (scaled * Erf::derivative(piece, scaled))) / T(2);
  }
};

/// x/2 * (1 + tanh(scale * (x + cubic * x^3))). Exporters round the two constants, and a proof is
/// about the stored ones. They must be within 1% of the standard values, which are the defaults.
class GeluTanh {
 public:
  GeluTanh();
  GeluTanh(Interval scale, Interval cubic);

  [[nodiscard]] CINCH_HOST_DEVICE Pieces pieces() const { return gated_pieces(inflection_); }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int /*piece*/, T x) const {
    return x * (T(1) + gate(x)) / T(2);
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T derivative(int /*piece*/, T x) const {
    const T t = gate(x);
    const T rate = constant<T>(scale_) * (T(1) + (T(3) * constant<T>(cubic_) * x * x));
    return (T(1) + t + (x * (T(1) - (t * t)) * rate)) / T(2);
  }

 private:
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T gate(T x) const {
    return tanh(constant<T>(scale_) * (x + (constant<T>(cubic_) * x * x * x)));
  }

  Interval scale_;
  Interval cubic_;
  double inflection_;
};

struct Silu {
  // The inflection solves x * tanh(x / 2) = 2.
  CINCH_HOST_DEVICE static Pieces pieces() { return gated_pieces(2.3993572805154677); }
  template <class T>
  CINCH_HOST_DEVICE static T value(int piece, T x) {
    return x * Sigmoid::value(piece, x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    const T gate = Sigmoid::value(piece, x);
    return gate * (T(1) + (x * (T(1) - gate)));
  }
};

struct Exp {
  CINCH_HOST_DEVICE static Pieces pieces() { return {{kInfinity, convex}}; }
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return exp(x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int /*piece*/, T x) {
    return exp(x);
  }
};

struct Reciprocal {
  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, concave}, {kInfinity, convex}}; }
  template <class T>
  CINCH_HOST_DEVICE static T value(int /*piece*/, T x) {
    return T(1) / x;
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int /*piece*/, T x) {
    return -(T(1) / x / x);
  }
};

struct Log {
  CINCH_HOST_DEVICE static Pieces pieces() { return {{0, linear, false}, {kInfinity, concave}}; }
  template <class T>
  CINCH_HOST_DEVICE static T value(int piece, T x) {
    return piece == 0 ? undefined<T>() : log(x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int piece, T x) {
    return piece == 0 ? undefined<T>() : pow(x, T(-1));
  }
};

/// Needs an exponent other than 0 and 1. Only a whole one admits negative numbers.
struct Power {
  double exponent = 2;

  [[nodiscard]] CINCH_HOST_DEVICE bool whole() const { return exponent == floor(exponent); }
  [[nodiscard]] CINCH_HOST_DEVICE bool even() const { return exponent == 2 * floor(exponent / 2); }
  [[nodiscard]] CINCH_HOST_DEVICE Pieces pieces() const {
    const Curvature mirrored = even() ? convex : concave;
    return {{0, whole() ? mirrored : linear, false},
            {kInfinity, exponent > 0 && exponent < 1 ? concave : convex}};
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int piece, T x) const {
    return exponent == 2 ? x * x : raised(piece, x, T(exponent), even());
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T derivative(int piece, T x) const {
    return exponent == 2 ? x + x : T(exponent) * raised(piece, x, T(exponent) - T(1), !even());
  }

 private:
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T raised(int piece, T x, T power, bool symmetric) const {
    if (piece == 1) return pow(x, power);
    if (!whole()) return undefined<T>();
    return symmetric ? pow(-x, power) : -pow(-x, power);
  }
};

/// Sine or cosine.
struct Wave {
  bool cosine = false;

  CINCH_HOST_DEVICE static Pieces pieces() { return {{kInfinity, periodic}}; }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int /*piece*/, T x) const {
    return cosine ? cos(x) : sin(x);
  }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T derivative(int /*piece*/, T x) const {
    return cosine ? -sin(x) : cos(x);
  }
};

/// Rounds to a whole number: down, or to the nearest with ties to even.
struct Staircase {
  bool nearest = false;

  CINCH_HOST_DEVICE static Pieces pieces() { return {{kInfinity, periodic}}; }
  template <class T>
  [[nodiscard]] CINCH_HOST_DEVICE T value(int /*piece*/, T x) const {
    return nearest ? nearbyint(x) : floor(x);
  }
  template <class T>
  CINCH_HOST_DEVICE static T derivative(int /*piece*/, T /*x*/) {
    return T(0);
  }
  template <class T>
  CINCH_HOST_DEVICE static T trend(T /*x*/) {
    return T(1);
  }
};

}  // namespace activation

using Activation =
    std::variant<activation::Rectifier, activation::Clip, activation::Sign, activation::Elu,
                 activation::Sigmoid, activation::Tanh, activation::Softsign, activation::Erf,
                 activation::Softplus, activation::HardSwish, activation::Gelu,
                 activation::GeluTanh, activation::Silu, activation::Exp, activation::Reciprocal,
                 activation::Log, activation::Power, activation::Wave, activation::Staircase>;

inline bool jumps(const Activation& function) {
  return std::holds_alternative<activation::Sign>(function) ||
         std::holds_alternative<activation::Staircase>(function);
}

/// Whether it is finite and continuous on the whole line.
bool is_continuous(const Activation& function);

inline Pieces pieces_of(const Activation& function) {
  return std::visit([](const auto& f) { return f.pieces(); }, function);
}

/// `std::visit`, whose table of functions a GPU cannot use.
template <class Result, std::size_t kFirst = 0, class Visit>
CINCH_HOST_DEVICE Result visit_activation(const Activation& function, const Visit& visit) {
  if constexpr (kFirst + 1 < std::variant_size_v<Activation>) {
    if (function.index() != kFirst) return visit_activation<Result, kFirst + 1>(function, visit);
  }
  return visit(*std::get_if<kFirst>(&function));
}

/// The value at a number. An interval may span pieces: see bound/relaxation.hpp for those.
template <class T>
CINCH_HOST_DEVICE T activate(const Activation& function, const T& x) {
  return visit_activation<T>(
      function, [&](const auto& f) { return T(f.value(f.pieces().containing(x), x)); });
}

/// The value at a number, and the derivative there or, if the function has one, its trend.
template <class T>
CINCH_HOST_DEVICE std::pair<T, T> tangent(const Activation& function, const T& x) {
  return visit_activation<std::pair<T, T>>(function, [&](const auto& f) {
    const int piece = f.pieces().containing(x);
    if constexpr (requires { f.trend(x); }) {
      return std::pair<T, T>(f.value(piece, x), f.trend(x));
    } else {
      return std::pair<T, T>(f.value(piece, x), f.derivative(piece, x));
    }
  });
}

}  // namespace cinch
