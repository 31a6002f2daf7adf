#include "lp/bound_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cinch/error.hpp"
#include "lp/polytope.hpp"
#include "query/bound_stack.hpp"
#include "query/cases.hpp"

namespace cinch {
namespace {

std::size_t open_sides(std::span<const Interval> box) {
  std::size_t count = 0;
  for (const Interval& side : box) {
    for (const double end : {side.lo, side.hi}) count += std::isinf(end) ? 1 : 0;
  }
  return count;
}

/// Walks down the formula for as long as a side is open, with the atoms met on the way.
class Deriver {
 public:
  Deriver(const Query& query, std::span<const Interval> hull)
      : query_(query), stack_(query.inputs) {
    for (Index i = 0; i < query.inputs; ++i) {
      stack_.add({i, hull[i].lo, false});
      stack_.add({i, hull[i].hi, true});
    }
  }

  void visit(Formula& formula, bool is_root) {
    const std::size_t mark = stack_.mark();
    const std::size_t inherited = atoms_.size();
    for (const Atom& atom : formula.atoms) {
      if (over_inputs(query_, query_.forms[atom.form])) atoms_.push_back(atom);
    }
    bool possible = stack_.add(formula.bounds);
    const bool news = is_root || stack_.mark() > mark || atoms_.size() > inherited;
    if (possible && news && !atoms_.empty() && open()) possible = derive(formula);

    if (!possible) {
      formula = {.choices = {Formula::Choice()}};
    } else if (open()) {
      for (Formula::Choice& choice : formula.choices) {
        for (Formula& branch : choice) visit(branch, false);
      }
    }
    atoms_.resize(inherited);
    stack_.undo(mark);
  }

 private:
  [[nodiscard]] bool open() const { return open_sides(stack_.box().outer) > 0; }

  /// False if the polytope is empty.
  bool derive(Formula& formula) {
    const auto bounds = implied_bounds(query_.forms, atoms_, stack_.box().outer);
    if (!bounds) return false;
    formula.bounds.insert(formula.bounds.end(), bounds->begin(), bounds->end());
    return stack_.add(*bounds);
  }

  const Query& query_;
  BoundStack stack_;
  std::vector<Atom> atoms_;
};

[[noreturn]] void report_unbounded(const Query& query, std::span<const Interval> hull) {
  const auto side = std::ranges::find_if_not(hull, &Interval::finite);
  const char* which = std::isinf(side->lo) ? "lower" : "upper";
  throw Error(fmt::format("{} has no {} bound",
                          variable_name(query, static_cast<Index>(side - hull.begin())),
                          *side == Interval::whole() ? "lower or upper" : which));
}

}  // namespace

void bound_inputs(Query& query) {
  // What one choice bounds may let another bound more, so repeat while sides keep closing.
  std::size_t open_before = std::numeric_limits<std::size_t>::max();
  while (const auto hull = input_hull(query)) {
    const std::size_t open = open_sides(*hull);
    if (open == 0) return;
    if (open >= open_before) report_unbounded(query, *hull);
    open_before = open;
    Deriver(query, *hull).visit(query.formula, true);
  }
}

}  // namespace cinch
