#include "numeric/interval.hpp"

namespace cinch {
namespace {

/// The relative error allowed to the C library: 16 units in the last place or more. The GNU C
/// Library manual's table of known errors gives at most 2 for the functions used here.
constexpr double kLibraryError = 0x1p-48;

/// Holds the true value of a library function that returned `y`, even if that overflowed.
Interval computed(double y) {
  const auto above = [](double v) { return next_up(v + (std::abs(v) * kLibraryError)); };
  constexpr double kHuge = std::numeric_limits<double>::max();
  return {-above(-std::min(y, kHuge)), above(std::max(y, -kHuge))};
}

/// Sine and cosine move no faster than their argument. The C standard fixes their values at zero.
Interval wave(Interval x, double at_centre) {
  const Interval middle = x.centre() == 0 ? at_centre : computed(at_centre);
  return intersect(middle + Interval(-x.radius(), x.radius()), {-1, 1});
}

/// The image under an increasing library function whose values all lie in `image`.
template <class Function>
Interval increasing(Interval x, Interval image, Function function) {
  const double at_lo = function(x.lo);
  const double at_hi = x.lo == x.hi ? at_lo : function(x.hi);
  // The C standard fixes each of these functions' values at zero.
  return intersect({x.lo == 0 ? at_lo : computed(at_lo).lo, x.hi == 0 ? at_hi : computed(at_hi).hi},
                   image);
}

}  // namespace

Interval operator*(Interval a, Interval b) {
  if (b.lo == b.hi || (a.lo < 0 && b.lo >= 0)) std::swap(a, b);
  if (a.lo >= 0) {
    return {mul_down(b.lo < 0 ? a.hi : a.lo, b.lo), mul_up(b.hi < 0 ? a.lo : a.hi, b.hi)};
  }
  return {
      std::min(
          {mul_down(a.lo, b.lo), mul_down(a.lo, b.hi), mul_down(a.hi, b.lo), mul_down(a.hi, b.hi)}),
      std::max({mul_up(a.lo, b.lo), mul_up(a.lo, b.hi), mul_up(a.hi, b.lo), mul_up(a.hi, b.hi)})};
}

Interval operator/(Interval a, Interval b) {
  if (b.contains(0)) return Interval::whole();
  if (b.hi < 0) {
    a = -a;
    b = -b;
  }
  return {div_down(a.lo, a.lo < 0 ? b.lo : b.hi), div_up(a.hi, a.hi < 0 ? b.hi : b.lo)};
}

Interval sqrt(Interval x) {
  const double lo = std::sqrt(std::max(x.lo, 0.0));
  const double hi = std::sqrt(x.hi);
  return {mul_up(lo, lo) <= x.lo ? lo : std::max(next_down(lo), 0.0),
          mul_down(hi, hi) >= x.hi ? hi : next_up(hi)};
}

Interval exp(Interval x) {
  return increasing(x, {0, kInfinity}, [](double v) { return std::exp(v); });
}

Interval expm1(Interval x) {
  return increasing(x, {-1, kInfinity}, [](double v) { return std::expm1(v); });
}

Interval log1p(Interval x) {
  return increasing(x, Interval::whole(), [](double v) { return std::log1p(v); });
}

Interval tanh(Interval x) {
  return increasing(x, {-1, 1}, [](double v) { return std::tanh(v); });
}

Interval erf(Interval x) {
  return increasing(x, {-1, 1}, [](double v) { return std::erf(v); });
}

Interval log(Interval x) {
  const auto at = [](double v) { return v == 1 ? 0 : computed(std::log(std::max(v, 0.0))); };
  return {at(x.lo).lo, at(x.hi).hi};
}

Interval pow(Interval x, Interval exponent) {
  // It is monotone in each argument, so the corners are its extremes.
  const auto at = [](double base, double power) {
    const double y = std::pow(base > 0 ? base : 0, power);
    return base == 1 || (base <= 0 && power >= 0) ? y : computed(y);
  };
  const auto along = [&](double base) {
    const Interval first = at(base, exponent.lo);
    return exponent.lo == exponent.hi ? first : hull(first, at(base, exponent.hi));
  };
  return intersect(x.lo == x.hi ? along(x.lo) : hull(along(x.lo), along(x.hi)), {0, kInfinity});
}

Interval sin(Interval x) { return wave(x, std::sin(x.centre())); }
Interval cos(Interval x) { return wave(x, std::cos(x.centre())); }

}  // namespace cinch
