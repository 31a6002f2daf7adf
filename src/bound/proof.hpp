// Trusted: the only source of goals, and the only judge of `unsat`.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bound/enclosure.hpp"
#include "bound/subproblem.hpp"
#include "query/cases.hpp"

namespace cinch {

class Attempt;

/// The query's linear forms as a map of the inputs and outputs.
LinearMap form_matrix(const Query& query);

class Proof {
 public:
  /// Whether the cases leave out the clauses that interval arithmetic refutes.
  enum class Clauses : std::uint8_t { pruned, all };

  /// `hull` must be the query's `input_hull`. The query must outlive the proof.
  Proof(const Graph& graph, const Query& query, const std::vector<Interval>& hull,
        Clauses clauses = Clauses::pruned);
  /// The same from the program of `simplify(graph)`, if the forms mention only outputs.
  Proof(const Program& general, const Query& query, const std::vector<Interval>& hull);

  [[nodiscard]] const Program& program() const { return program_; }
  /// The neurons' states on the whole region, by interval arithmetic.
  [[nodiscard]] std::span<const NeuronState> states() const { return enclosure_.states(); }

  /// Goals for the next batch of the query's cases. Some may be closed already. The cases
  /// last until the next call, even when their goals are gone.
  std::vector<Goal> next_goals();
  [[nodiscard]] bool has_more_goals() const {
    return resumed_ ? !resumed_->empty() : !stream_.done();
  }
  [[nodiscard]] std::int64_t open_goals() const { return ledger_->open; }
  /// Whether the query is unsatisfiable in real arithmetic.
  [[nodiscard]] bool complete() const { return !has_more_goals() && open_goals() == 0; }

  /// Makes the proof, before it has given any goal, one of those subproblems alone. Throws `Error`
  /// if they do not fit its program.
  void resume(Remainder remainder);
  /// Ends the proof with subproblems that hold every counterexample which it has not ruled out. The
  /// `boxes` that an attempt was divided into take the place of its goal, if they are all there.
  /// Gives nothing if one of the open `goals` is missing, or if the cases are too many to list.
  [[nodiscard]] std::optional<Remainder> hand_over(std::span<const Goal* const> goals,
                                                   std::span<const Attempt> attempts,
                                                   std::span<const Goal* const> boxes);

 private:
  std::vector<Goal> next_resumed_goals();
  [[nodiscard]] Subproblem as_subproblem(const Goal& goal, bool box_only) const;
  static Enclosure enclose(const Program& program, const std::vector<Interval>& hull);

  Program program_;
  Enclosure enclosure_;
  CaseStream stream_;
  std::optional<std::vector<Subproblem>> resumed_;  ///< If set, it takes the place of the stream.
  std::vector<std::shared_ptr<Case>> batch_;
  std::shared_ptr<Goal::Ledger> ledger_ = std::make_shared<Goal::Ledger>();
};

}  // namespace cinch
