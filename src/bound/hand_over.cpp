// Trusted: the passing of open goals from one proof to another.
#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "bound/cover.hpp"
#include "bound/proof.hpp"
#include "cinch/error.hpp"

namespace cinch {
namespace {

std::vector<Index> layer_sizes(const Program& program) {
  std::vector<Index> sizes;
  for (const Layer& layer : program.network()) sizes.push_back(layer.size());
  return sizes;
}

bool fits(const Subproblem& subproblem, const Program& program) {
  const auto& [source, clauses, ranges, rows, cuts] = subproblem;
  const auto is_neuron = [&](Index neuron) { return neuron < program.neurons(); };
  const auto fits_atom = [&](const Atom& atom) {
    return atom.form < program.network().back().size();
  };
  const auto fits_clause = [&](Index clause) {
    return clause < source->clauses.size() &&
           std::ranges::all_of(source->clauses[clause], fits_atom);
  };
  const auto fits_row = [&](const SideRow& row) {
    return std::ranges::all_of(row.terms, is_neuron,
                               [](const SideRow::Term& term) { return term.signal.neuron; });
  };
  return source->box.outer.size() == program.inputs() &&
         source->box.inner.size() == program.inputs() &&
         std::ranges::all_of(clauses, fits_clause) && std::ranges::all_of(rows, fits_row) &&
         std::ranges::all_of(cuts, is_neuron, &Constraint::neuron) &&
         std::ranges::all_of(ranges, is_neuron, &Subproblem::Range::neuron);
}

/// Those of its splits, and the rows that `Goal::split_range` has added.
std::vector<Constraint> cuts_of(const Goal& goal) {
  std::vector<Constraint> cuts;
  const auto add = [&](const Constraint& cut) {
    const auto same = std::ranges::find_if(cuts, [&](const Constraint& known) {
      return known.neuron == cut.neuron && known.direction == cut.direction;
    });
    if (same == cuts.end()) {
      cuts.push_back(cut);
    } else {
      same->limit = std::min(same->limit, cut.limit);
    }
  };
  for (const Split* split = goal.last_split(); split != nullptr; split = split->parent.get())
    add(split->constraint);
  for (const auto& [terms, limit] : goal.rows()) {
    if (terms.size() == 1 && !terms[0].signal.output && std::abs(terms[0].coefficient) == 1)
      add({terms[0].signal.neuron, terms[0].coefficient, limit});
  }
  return cuts;
}

}  // namespace

void Proof::resume(Remainder remainder) {
  if (remainder.layer_sizes != layer_sizes(program_) ||
      !std::ranges::all_of(remainder.subproblems,
                           [&](const Subproblem& given) { return fits(given, program_); })) {
    throw Error("the piece comes from another model or property");
  }
  resumed_ = std::move(remainder.subproblems);
}

std::vector<Goal> Proof::next_resumed_goals() {
  constexpr std::size_t kBatchRanges = std::size_t{1} << 22;
  const auto ranges = enclosure_.ranges();
  std::vector<Goal> goals;
  for (; !resumed_->empty() && goals.size() * ranges.size() < kBatchRanges; resumed_->pop_back()) {
    Subproblem& next = resumed_->back();
    batch_.push_back(next.source);
    Goal& goal =
        goals.emplace_back(Goal(program_, ledger_, next.source, {ranges.begin(), ranges.end()}));
    if (goal.closed()) continue;
    std::ranges::sort(next.clauses);
    std::erase_if(goal.clauses_, [&](const Goal::OpenClause& open) {
      return !std::ranges::binary_search(next.clauses, open.index);
    });
    if (goal.closed()) --ledger_->open;
    goal.has_all_clauses_ = false;
    for (const auto& [neuron, range] : next.ranges) goal.narrow(neuron, range);
    goal.known_->rows = std::move(next.rows);
    // Unlike a row, a split also binds a dead neuron, and the linear program of a leaf.
    for (const Constraint& cut : next.cuts) {
      goal.narrow(cut);
      goal.splits_ = std::make_shared<const Split>(Split{goal.splits_, cut, kNoIndex});
      goal.absorbed_splits_ = ++goal.split_count_;
    }
  }
  return goals;
}

/// Leaving out a range, a row or a split only adds inputs.
Subproblem Proof::as_subproblem(const Goal& goal, bool box_only) const {
  Subproblem subproblem{.source = goal.case_};
  for (const auto& open : goal.clauses()) subproblem.clauses.push_back(open.index);
  const Index inputs = program_.inputs();
  for (Index neuron = 0; neuron < (box_only ? inputs : program_.neurons()); ++neuron) {
    const Interval given =
        neuron < inputs ? goal.source().box.outer[neuron] : enclosure_.ranges()[neuron];
    if (goal.ranges()[neuron] != given)
      subproblem.ranges.push_back({neuron, goal.ranges()[neuron]});
  }
  if (!box_only) subproblem.rows.assign(goal.rows().begin(), goal.rows().end());
  subproblem.cuts = cuts_of(goal);
  return subproblem;
}

std::optional<Remainder> Proof::hand_over(std::span<const Goal* const> goals,
                                          std::span<const Attempt> attempts,
                                          std::span<const Goal* const> boxes) {
  std::unordered_set<const Goal*> seen;
  std::unordered_map<const Goal::Ledger*, std::vector<const Goal*>> open;
  for (const auto list : {goals, boxes}) {
    for (const Goal* goal : list) {
      if (!goal->closed() && seen.insert(goal).second) open[goal->ledger_.get()].push_back(goal);
    }
  }
  const auto all_there = [&](const Goal::Ledger& ledger) {
    return std::ssize(open[&ledger]) == ledger.open;
  };
  if (!all_there(*ledger_)) return std::nullopt;
  std::unordered_map<std::uint64_t, const Goal::Ledger*> divided;
  for (const Attempt& attempt : attempts) {
    if (attempt.scope_.clause == kNoIndex && all_there(*attempt.ledger_))
      divided[attempt.scope_.goal] = attempt.ledger_.get();
  }

  Remainder remainder{.layer_sizes = layer_sizes(program_)};
  std::vector<Subproblem>& left = remainder.subproblems;
  for (const Goal* goal : open[ledger_.get()]) {
    if (const auto found = divided.find(goal->id_); found != divided.end()) {
      for (const Goal* box : open.at(found->second)) left.push_back(as_subproblem(*box, true));
    } else {
      left.push_back(as_subproblem(*goal, false));
    }
  }
  if (resumed_) {
    left.insert(left.end(), resumed_->begin(), resumed_->end());
    return remainder;
  }
  // These goals are dropped, and so stay open here.
  constexpr int kMostBatches = 32;
  for (int batch = 0; has_more_goals(); ++batch) {
    if (batch == kMostBatches) return std::nullopt;
    for (const Goal& goal : next_goals()) {
      if (!goal.closed()) left.push_back(as_subproblem(goal, true));
    }
  }
  return remainder;
}

}  // namespace cinch
