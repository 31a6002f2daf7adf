#include "numeric/interval.hpp"

#include "support/awkward.hpp"
#include "support/big_float.hpp"

namespace cinch {
namespace {

/// The result must be the narrowest there is, except where exactness cannot be tested.
void expect_directed(Interval result, const BigFloat& exact, double a, double b) {
  SCOPED_TRACE(testing::PrintToString(Interval(a, b)));
  EXPECT_TRUE(encloses(result, exact));
  const auto ordinary = [](double x) { return std::abs(x) > 1e-250 && std::abs(x) < 1e300; };
  if (ordinary(a) && ordinary(b) && ordinary(exact.nearest())) {
    EXPECT_EQ(result, exact.enclosure());
  }
}

TEST(Rounding, DirectedOperationsBracketTheExactResult) {
  for_each_seed(20'000, [](Rng& rng) {
    const double a = awkward_value(rng);
    const double b = rng.one_in(8) ? -std::nextafter(a, 0) : awkward_value(rng);
    expect_directed({add_down(a, b), add_up(a, b)}, BigFloat(a) + b, a, b);
    expect_directed({mul_down(a, b), mul_up(a, b)}, BigFloat(a) * b, a, b);
    if (b != 0) expect_directed({div_down(a, b), div_up(a, b)}, BigFloat(a) / b, a, b);
    EXPECT_LT(next_down(a), a);
    EXPECT_GT(next_up(a), a);
  });
}

TEST(Rounding, ExactZerosStayZero) {
  EXPECT_EQ(add_up(0.1, -0.1), 0);
  EXPECT_EQ(add_down(0.1, -0.1), 0);
  EXPECT_EQ(mul_up(0, kInfinity), 0);
  EXPECT_EQ(div_down(0, 3), 0);
}

TEST(Rounding, UndefinedResultsBoundNothing) {
  const double nan = std::nan("");
  for (const double up : {next_up(nan), add_up(nan, 0), add_up(1, nan), mul_up(nan, 2),
                          add_up(kInfinity, -kInfinity), div_up(kInfinity, kInfinity)}) {
    EXPECT_EQ(up, kInfinity);
  }
}

TEST(Rounding, GammaBoundsRepeatedRounding) {
  const double unit = kUnitRoundoff<float>;
  BigFloat growth = 1;
  for (int n = 1; n <= 2000; ++n) {
    growth = growth / (1 - unit);
    ASSERT_TRUE(encloses({0, gamma<float>(n)}, growth - 1));
    ASSERT_LT(gamma<float>(n), 1.001 * n * unit);
  }
  EXPECT_EQ(gamma<float>(1 / unit), kInfinity);
}

/// `operation` is generic over intervals and big floats.
template <class Operation>
void expect_encloses_operation(Operation operation) {
  for_each_seed(1500, [&](Rng& rng) {
    Interval a = awkward_interval(rng);
    Interval b = awkward_interval(rng);
    if (rng.one_in(10)) a.hi = kInfinity;
    if (rng.one_in(10)) b.lo = -kInfinity;
    const Interval result = operation(a, b);
    Interval reached(kInfinity, -kInfinity);
    const std::vector<double> ys = probe_points(rng, b);
    for (const double x : probe_points(rng, a)) {
      for (const double y : ys) {
        const BigFloat exact = operation(BigFloat(x), BigFloat(y));
        if (!exact.finite()) continue;
        ASSERT_TRUE(encloses(result, exact)) << a << " and " << b;
        reached = hull(reached, exact.enclosure());
      }
    }
    if (!a.finite() || !b.finite() || b.contains(0) || !reached.finite()) return;
    EXPECT_LE(result.hi, reached.hi + (1e-15 * std::abs(reached.hi)) + 1e-300);
    EXPECT_GE(result.lo, reached.lo - (1e-15 * std::abs(reached.lo)) - 1e-300);
  });
}

TEST(Interval, ArithmeticEnclosesTightly) {
  expect_encloses_operation([](const auto& a, const auto& b) { return a + b; });
  expect_encloses_operation([](const auto& a, const auto& b) { return a - b; });
  expect_encloses_operation([](const auto& a, const auto& b) { return a * b; });
  expect_encloses_operation([](const auto& a, const auto& b) { return a / b; });
}

/// `function` is generic over intervals and big floats, and increases on `domain`.
template <class Function>
void expect_encloses_function(Interval domain, Function function) {
  for_each_seed(1500, [&](Rng& rng) {
    const Interval x = intersect(awkward_interval(rng), domain);
    if (x.empty()) return;
    const Interval result = function(x);
    for (const double point : probe_points(rng, x)) {
      ASSERT_TRUE(encloses(result, function(BigFloat(point)))) << x;
    }
    const Interval exact(function(BigFloat(x.lo)).nearest(), function(BigFloat(x.hi)).nearest());
    if (exact.magnitude() > 1e300) return;
    EXPECT_NEAR(result.lo, exact.lo, (1e-14 * std::abs(exact.lo)) + 1e-300);
    EXPECT_NEAR(result.hi, exact.hi, (1e-14 * std::abs(exact.hi)) + 1e-300);
  });
}

TEST(Interval, FunctionsEncloseTightly) {
  expect_encloses_function({0, kInfinity}, [](const auto& x) { return sqrt(x); });
  expect_encloses_function({1e-300, kInfinity}, [](const auto& x) { return log(x); });
  expect_encloses_function({0, 1e100}, [](const auto& x) { return pow(x, 2.5); });
  expect_encloses_function({next_up(-1), kInfinity}, [](const auto& x) { return log1p(x); });
  expect_encloses_function(Interval::whole(), [](const auto& x) { return exp(x); });
  expect_encloses_function(Interval::whole(), [](const auto& x) { return expm1(x); });
  expect_encloses_function(Interval::whole(), [](const auto& x) { return tanh(x); });
  expect_encloses_function(Interval::whole(), [](const auto& x) { return erf(x); });
}

TEST(Interval, CentreAndRadiusCoverIt) {
  for_each_seed(5000, [](Rng& rng) {
    const Interval x = awkward_interval(rng);
    EXPECT_LE(BigFloat(x.centre()) - x.radius(), x.lo);
    EXPECT_GE(BigFloat(x.centre()) + x.radius(), x.hi);
    EXPECT_LE(x.radius(), (x.hi / 2) - (x.lo / 2) + (1e-15 * x.magnitude()) + 1e-300);
  });
}

}  // namespace
}  // namespace cinch
