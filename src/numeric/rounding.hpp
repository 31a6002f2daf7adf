// Directed rounding without changing the processor's rounding mode, and a priori error bounds.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "numeric/host_device.hpp"

namespace cinch {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The relative error of one rounding to T.
template <class T>
inline constexpr double kUnitRoundoff = double{std::numeric_limits<T>::epsilon()} / 2;

/// The absolute error of one operation in T that underflows, even with flush-to-zero on.
template <class T>
inline constexpr double kUnderflow = std::numeric_limits<T>::min();

/// Bounds the relative error of `n` successive roundings to T, and so that of a sum of products in
/// any order. The last factor absorbs the roundings of this formula and of a few operations on it.
template <class T>
constexpr double gamma(double n) {
  const double error = n * kUnitRoundoff<T>;
  return error < 0.5 ? error / (1 - error) * (1 + 0x1p-20) : kInfinity;
}

/// A number above `x`: the next one, unless that is subnormal. NaN gives infinity.
CINCH_HOST_DEVICE inline double next_up(double x) {
  if (!(x < kInfinity)) return kInfinity;
  if (std::abs(x) <= kUnderflow<double>) return 2 * kUnderflow<double>;
  const auto bits = std::bit_cast<std::uint64_t>(x);
  return std::bit_cast<double>(x > 0 ? bits + 1 : bits - 1);
}

CINCH_HOST_DEVICE inline double next_down(double x) { return -next_up(-x); }

/// Below this size the residual of an operation may underflow, so it cannot show exactness.
inline constexpr double kSmallestTestable = 0x1p-900;

// Each operation returns the exact result if that is a double, and otherwise errs in the direction
// of its name. Keeping exact results lets a proof reach a threshold such as 0.

inline double add_up(double a, double b) {
  const double sum = a + b;
  if (std::isnan(sum)) return kInfinity;
  if (a == 0 || b == 0) return a == 0 ? b : a;
  if (a == -b) return 0;
  if (std::abs(a) < kSmallestTestable || std::abs(b) < kSmallestTestable) return next_up(sum);
  const double from_b = sum - a;
  const double residual = (a - (sum - from_b)) + (b - from_b);
  return residual <= 0 ? sum : next_up(sum);
}

/// Zero times infinity is zero here, as an infinite bound stands for some finite number.
inline double mul_up(double a, double b) {
  if (a == 0 || b == 0) return 0;
  const double product = a * b;
  const bool testable = std::abs(product) >= kSmallestTestable && std::isfinite(product);
  return testable && std::fma(a, b, -product) <= 0 ? product : next_up(product);
}

inline double div_up(double a, double b) {
  if (b != 0 && (a == 0 || (std::isinf(b) && std::isfinite(a)))) return 0;
  const double quotient = a / b;
  const bool testable = std::abs(a) >= kSmallestTestable &&
                        std::abs(quotient) >= kSmallestTestable && std::isfinite(quotient);
  const double residual = std::fma(-quotient, b, a);
  return testable && (b > 0 ? residual <= 0 : residual >= 0) ? quotient : next_up(quotient);
}

inline double add_down(double a, double b) { return -add_up(-a, -b); }
inline double mul_down(double a, double b) { return -mul_up(-a, b); }
inline double div_down(double a, double b) { return -div_up(-a, b); }

}  // namespace cinch
