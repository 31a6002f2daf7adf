// Trusted: turns the questions' objectives, atoms, splits and side rows into rows of the dual pass.
#pragma once

#include <algorithm>
#include <vector>

#include "bound/dual.hpp"

namespace cinch {

/// Covers the conversion to T, and a few roundings in the formula that gave the charge.
template <class T>
T as_charge(double charge) {
  return static_cast<T>((charge * (1 + gamma<T>(2) + gamma<double>(32))) + (4 * kUnderflow<T>));
}

template <class T>
class Dual::RowLoader {
 public:
  RowLoader(Dual& dual, backend::DualBuffers<T>& buffers)
      : dual_(dual), rows_(buffers.rows), buffers_(buffers) {
    rows_.clear();
    for (int lane = 0; lane < dual.lanes(); ++lane) add_question(lane);
    buffers.settings.leading_rows = static_cast<Index>(rows_.size());
    for (int lane = 0; lane < dual.lanes(); ++lane) add_splits(lane);
    dual.goal_rows_.clear();
    if (dual.slopes_ == Slopes::fixed) return;
    for (const SideRow& row : dual.enclosure_->known_->rows) {
      const bool planned = std::ranges::all_of(row.terms, [&](const SideRow::Term& term) {
        return dual.planner_.covers(term.signal) || dual.enclosure_->is_zero(term.signal);
      });
      // Both precisions must keep the same rows, for `promote`.
      const bool finite = std::isfinite(static_cast<float>(row.limit));
      dual.goal_rows_.push_back(planned && finite ? add_row(row.terms, 1) : kNoIndex);
      if (dual.goal_rows_.back() != kNoIndex) rows_.back().limit.fill(static_cast<T>(row.limit));
    }
  }

  /// Groups the taps by neuron, and charges for adding them up.
  void charge() {
    backend::connect_rows(dual_.plan(), taps_, buffers_);
    std::vector<double> charges(rows_.size());
    for (backend::Tapped<T>& tapped : buffers_.tapped) {
      const Interval range = dual_.enclosure_->range(
          {dual_.plan().neurons[tapped.slot], taps_[tapped.taps.begin].output});
      const double reach = range.magnitude();
      const double error = gamma<T>(tapped.taps.size() + 2) * reach;
      tapped.charge = as_charge<T>(error);
      for (const backend::RowTerm& tap : tapped.taps.of(taps_)) {
        const double charge = (std::abs(tap.coefficient) * error) + (kUnderflow<T> * reach);
        charges[tap.row] = add_up(charges[tap.row], charge);
        rows_[tap.row].spread += static_cast<T>(std::abs(tap.coefficient) * range.width());
      }
    }
    for (std::size_t row = 0; row < rows_.size(); ++row)
      rows_[row].charge = as_charge<T>(charges[row]);
  }

 private:
  /// A row of one term, which lanes may share as each has its own limit.
  struct Shared {
    Index row;
    double direction;
    std::uint32_t lanes;
    Index earlier;  ///< The one before it on the same neuron.
  };

  Index add_row(std::span<const SideRow::Term> terms, double sign) {
    const auto row = static_cast<Index>(rows_.size());
    rows_.emplace_back();
    for (const auto& [signal, coefficient] : terms) {
      if (dual_.enclosure_->is_zero(signal)) continue;
      taps_.push_back({signal.output, dual_.planner_.slot(signal.neuron), row, sign * coefficient});
    }
    return row;
  }

  Index add_constraint(int lane, const Constraint& constraint) {
    // A split in a layer that is not enclosed yet gets an empty row.
    if (!dual_.planner_.covers({constraint.neuron})) return add_row({}, 1);
    if (latest_.empty()) latest_.assign(dual_.plan().neurons.size(), kNoIndex);
    Index& latest = latest_[dual_.planner_.slot(constraint.neuron)];
    const std::uint32_t bit = 1U << lane;
    Index at = latest;
    while (at != kNoIndex &&
           (shared_[at].direction != constraint.direction || (shared_[at].lanes & bit) != 0)) {
      at = shared_[at].earlier;
    }
    if (at == kNoIndex) {
      const SideRow::Term term{{constraint.neuron}, constraint.direction};
      shared_.push_back({add_row({&term, 1}, 1), constraint.direction, 0, latest});
      at = latest = static_cast<Index>(shared_.size() - 1);
    }
    shared_[at].lanes |= bit;
    rows_[shared_[at].row].limit[lane] = static_cast<T>(constraint.limit);
    return shared_[at].row;
  }

  void add_question(int lane) {
    const Question& question = dual_.questions_[lane];
    std::vector<Index>& own = dual_.lane_rows_[lane];
    own.clear();
    if (question.clause != kNoIndex) {
      for (const Atom& atom : question.goal->clause(question.clause)) {
        own.push_back(add_constraint(lane, as_constraint(question.goal->program(), atom)));
      }
    }
    const std::size_t atoms = dual_.atoms_[lane] = own.size();
    if (question.has_objective()) {
      const Index row =
          question.neuron == kNoIndex
              ? add_row(question.form, -1)
              : add_constraint(lane, {question.neuron, question.upper ? -1.0 : 1.0, 0});
      rows_[row].multiplier.value[lane] = 1;
      dual_.objectives_[lane] = row;
    } else {
      for (const Index row : own) {
        rows_[row].multiplier.value[lane] = T(1) / static_cast<T>(atoms);
        rows_[row].weighed[lane] = 1;
        rows_[row].rate[lane] = atoms > 1 ? 1 : 0;
      }
    }
  }

  void add_splits(int lane) {
    std::vector<Index>& own = dual_.lane_rows_[lane];
    for (const Split* split = dual_.questions_[lane].goal->last_split(); split != nullptr;
         split = split->parent.get()) {
      own.push_back(add_constraint(lane, split->constraint));
    }
    std::reverse(own.begin() + static_cast<std::ptrdiff_t>(dual_.atoms_[lane]), own.end());
  }

  Dual& dual_;
  std::vector<backend::Row<T>>& rows_;
  backend::DualBuffers<T>& buffers_;
  std::vector<backend::RowTerm> taps_;
  std::vector<Shared> shared_;
  std::vector<Index> latest_;  ///< By slot.
};

}  // namespace cinch
