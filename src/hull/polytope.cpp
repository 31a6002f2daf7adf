#include "hull/polytope.hpp"

#include <optional>
#include <utility>

namespace cinch {
namespace {

using KnownBox = std::vector<Interval>;

constexpr double kLargestBound = 0x1p1020;

/// Rounded to nearest, since it only decides which cuts are tried.
double lowest_over(const HullAffine& row, std::span<const Interval> box) {
  double lowest = row.constant;
  for (std::size_t i = 0; i < box.size(); ++i) {
    lowest += std::min(row.a[i] * box[i].lo, row.a[i] * box[i].hi);
  }
  return lowest;
}

/// The rows that cut the box, deepest first, so that few corners are made only to be removed.
std::vector<std::pair<double, Index>> cutting_order(std::span<const HullAffine> rows,
                                                    std::span<const Interval> box) {
  std::vector<std::pair<double, Index>> order;
  order.reserve(rows.size());
  for (Index r = 0; r < rows.size(); ++r) {
    const double lowest = lowest_over(rows[r], box);
    if (!(lowest < 0) || !std::isfinite(lowest)) continue;
    double reach = 0;
    for (std::size_t i = 0; i < box.size(); ++i) reach += std::abs(rows[r].a[i]) * box[i].width();
    order.emplace_back(lowest / reach, r);
  }
  std::ranges::sort(order);
  return order;
}

/// What the rows with one coefficient say.
KnownBox stated_box(int dimension, std::span<const HullAffine> rows) {
  const auto is_used = [](double a) { return a != 0; };
  KnownBox box(dimension, Interval::whole());
  for (const HullAffine& row : rows) {
    if (std::ranges::count_if(row.a, is_used) != 1) continue;
    const auto i = std::ranges::find_if(row.a, is_used) - row.a.begin();
    const Interval end = Interval(-row.constant) / row.a[i] * Interval(1 - 0x1p-50, 1 + 0x1p-50);
    box[i] = intersect(box[i],
                       row.a[i] > 0 ? Interval(end.lo, kInfinity) : Interval(-kInfinity, end.hi));
  }
  return box;
}

/// Half-widths of boxes that may hold the polytope: by how far the rows are from the origin, and
/// then by where they meet each axis, which suits coordinates of very different scales.
std::vector<HullVector> guesses(int dimension, std::span<const HullAffine> rows) {
  double distance = 0;
  HullVector intercepts{};
  for (const HullAffine& row : rows) {
    double nearest = kInfinity;
    for (int i = 0; i < dimension; ++i) {
      if (row.a[i] == 0) continue;
      const double intercept = std::abs(row.constant / row.a[i]);
      nearest = std::min(nearest, intercept);
      intercepts[i] = std::max(intercepts[i], intercept);
    }
    if (std::isfinite(nearest)) distance = std::max(distance, nearest);
  }
  HullVector uniform;
  uniform.fill(distance > 0 ? distance : 1);
  std::ranges::replace(intercepts, 0.0, uniform[0]);
  std::vector<HullVector> widths;
  for (const HullVector& base : {uniform, intercepts}) {
    for (const double factor : {0x1p6, 0x1p24, 0x1p42}) {
      for (double& width : widths.emplace_back(base))
        width = std::min(width * factor, kLargestBound);
    }
  }
  return widths;
}

/// The rows, moved outward until the first corner is sure to satisfy them.
std::vector<HullAffine> relaxed_to_corner(const Polytope& polytope,
                                          std::span<const HullAffine> rows) {
  std::vector<HullAffine> relaxed(rows.begin(), rows.end());
  for (HullAffine& row : relaxed) {
    Interval value = row.constant;
    for (int i = 0; i < polytope.dimension(); ++i) {
      value += Interval(row.a[i]) * polytope.corners().columns()[i][0];
    }
    const double inexact = rounding_error(row, polytope.bounds(), 8);
    row.constant = add_up(row.constant, add_up(std::max(-value.lo, 0.0), inexact));
  }
  return relaxed;
}

/// Closes the open sides of `stated`. A convex set that has a point in a box and stays clear of a
/// side has no point beyond that side; the rows are relaxed so that there is such a point.
Polytope::Result within_guess(const KnownBox& stated, const HullVector& widths,
                              std::span<const HullAffine> rows) {
  KnownBox box = stated;
  for (std::size_t i = 0; i < box.size(); ++i) box[i] = intersect(box[i], {-widths[i], widths[i]});
  Polytope::Result result = Polytope::within(box, rows);
  if (const auto* trial = std::get_if<Polytope>(&result)) {
    result = Polytope::within(box, relaxed_to_corner(*trial, rows));
  }
  const auto* polytope = std::get_if<Polytope>(&result);
  if (polytope == nullptr) return result;
  for (std::size_t i = 0; i < box.size(); ++i) {
    const auto [lo, hi] = polytope->bounds()[i];
    if ((lo == box[i].lo && lo != stated[i].lo) || (hi == box[i].hi && hi != stated[i].hi)) {
      return PolytopeFault::unbounded;
    }
  }
  return Polytope::within(polytope->bounds(), rows);
}

/// The margin of a cut grows with the box, so one far larger than the polytope is worth replacing.
bool shrank(std::span<const Interval> box, std::span<const Interval> bounds) {
  return !std::ranges::equal(box, bounds, [](Interval outer, Interval inner) {
    return outer.magnitude() <= 1024 * inner.magnitude();
  });
}

}  // namespace

Polytope::Polytope(std::span<const Interval> box, std::span<const HullAffine> rows)
    : corners_(box, rows.size() + kSpareCuts), bounds_(box.begin(), box.end()) {
  const auto sides = static_cast<Index>(2 * box.size());
  bool stale = false;
  const auto refresh = [&] {
    if (std::exchange(stale, false))
      std::ranges::transform(corners_.columns(), bounds_.begin(),
                             [](const Column& x) { return extent(x); });
  };
  for (const auto& [depth, r] : cutting_order(rows, box)) {
    if (lowest_over(rows[r], bounds_) >= 0) continue;
    if (corners_.cut(rows[r], sides + r)) {
      stale = true;
    } else {
      refresh();
    }
  }
  refresh();

  const std::vector<bool> used = corners_.names_in_use(sides + rows.size());
  for (Index r = 0; r < rows.size(); ++r) {
    if (used[sides + r]) facets_.push_back(rows[r]);
  }
  for (int i = 0; i < dimension(); ++i) {
    const std::size_t side = 2 * static_cast<std::size_t>(i);
    if (used[side]) facets_.push_back(along(i, 1, -box[i].lo));
    if (used[side + 1]) facets_.push_back(along(i, -1, box[i].hi));
  }
}

Polytope::Result Polytope::within(std::span<const Interval> box, std::span<const HullAffine> rows) {
  if (std::ranges::any_of(box, &Interval::empty)) return PolytopeFault::empty;
  if (std::ranges::any_of(box, [](Interval side) { return side.magnitude() > kLargestBound; })) {
    return PolytopeFault::unbounded;
  }
  Polytope polytope(box, rows);
  if (polytope.corners_.size() == 0) return PolytopeFault::empty;
  return polytope;
}

Polytope::Result Polytope::of(int dimension, std::span<const HullAffine> rows) {
  KnownBox box = stated_box(dimension, rows);
  Result result = within(box, rows);
  if (const auto* fault = std::get_if<PolytopeFault>(&result);
      fault && *fault == PolytopeFault::unbounded) {
    // Larger boxes blur the rows more, so the first fault is the one to believe.
    std::optional<PolytopeFault> first_fault;
    for (const HullVector& widths : guesses(dimension, rows)) {
      result = within_guess(box, widths, rows);
      if (std::holds_alternative<Polytope>(result)) break;
      result = *(first_fault = first_fault.value_or(std::get<PolytopeFault>(result)));
    }
  }
  while (const auto* polytope = std::get_if<Polytope>(&result)) {
    if (!shrank(box, polytope->bounds())) break;
    box = polytope->bounds_;
    result = within(box, rows);
  }
  return result;
}

std::vector<HullVector> octahedron_normals(int dimension) {
  std::vector<HullVector> normals(1);
  for (int i = 0; i < dimension; ++i) {
    const std::size_t count = normals.size();
    for (const double sign : {1.0, -1.0}) {
      for (std::size_t n = 0; n < count; ++n) {
        normals.push_back(normals[n]);
        normals.back()[i] = sign;
      }
    }
  }
  normals.erase(normals.begin());
  return normals;
}

}  // namespace cinch
