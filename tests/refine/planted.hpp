// Queries of several clauses with counterexamples that are known, and only just counterexamples.
#pragma once

#include <optional>
#include <vector>

#include "bound/proof.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"

namespace cinch {

inline GraphStyle residual_relu(Index inputs) {
  return {.inputs = inputs,
          .width = 12,
          .depth = 3,
          .functions = {activation::Rectifier{}},
          .products = false};
}

inline bool satisfies(const Clause& clause, const Program& program, const Trace& values) {
  return std::ranges::all_of(clause, [&](const Atom& atom) {
    return values[program.form_neuron(atom.form)] <= atom.limit.hi;
  });
}

struct Planted {
  Problem problem;
  std::vector<double> input;  ///< It satisfies a clause on the graph, in real arithmetic.
  Trace values;               ///< So do these, which the simplified network gives it.
};

namespace detail {

template <class T>
T value_of(const LinearForm& form, const std::vector<double>& x, const std::vector<T>& outputs) {
  T sum = 0;
  for (const auto& [variable, coefficient] : form.terms)
    sum += (variable < x.size() ? T(x[variable]) : outputs[variable - x.size()]) * coefficient.lo;
  return sum;
}

/// A local minimum of a form, and its value.
inline std::pair<std::vector<double>, double> descend(Rng& rng, const Problem& problem,
                                                      const LinearForm& form) {
  const auto value = [&](const std::vector<double>& x) {
    return value_of(form, x, evaluate<double>(problem.graph, x));
  };
  std::vector<double> best = point_in(rng, problem.box);
  double least = value(best);
  for (std::size_t step = 0; step < 8 * best.size(); ++step) {
    std::vector<double> next = best;
    next[step % next.size()] = point_in(rng, problem.box[step % next.size()]);
    if (const double found = value(next); found < least)
      std::tie(best, least) = std::tie(next, found);
  }
  return {best, least};
}

}  // namespace detail

/// Gives a problem with no atoms some clauses. With `on_inputs`, one of them may also limit a sum
/// of the inputs. Nothing if the graph is undefined at the point that it tries.
inline std::optional<Planted> try_planting(Rng& rng, Problem problem, Index clauses,
                                           bool on_inputs = false) {
  Query& query = problem.query;
  query.forms.resize(clauses + 1);
  for (LinearForm& form : query.forms) {
    const bool inputs = on_inputs && &form == &query.forms.back();
    for (Index j = 0; j < (inputs ? query.inputs : query.outputs); ++j)
      form.terms.push_back({inputs ? j : query.inputs + j, rng.uniform(-1, 1)});
  }
  const std::vector<double> input = detail::descend(rng, problem, query.forms[0]).first;
  const Program program(simplify(problem.graph, form_matrix(query), problem.box));
  const auto outputs = exact_outputs(problem.graph, input);
  Trace values = trace(rng, program, input);
  if (!outputs || values.empty()) return std::nullopt;

  Formula::Choice& choice = query.formula.choices.emplace_back(clauses);
  for (Index form = 0; form < query.forms.size(); ++form) {
    const Interval planted = hull(detail::value_of(query.forms[form], input, *outputs).enclosure(),
                                  values[program.form_neuron(form)].enclosure());
    // The other clauses are mostly out of reach, some by little and some by much.
    const double least = detail::descend(rng, problem, query.forms[form]).second;
    const double beyond = least - (rng.pick({1e-3, 0.05, 1.0}) * std::abs(planted.hi - least));
    const double limit = form == 0 || form == clauses || rng.one_in(6) ? planted.hi : beyond;
    if (!std::isfinite(limit)) return std::nullopt;
    if (form < clauses || rng.one_in(4))
      choice[form < clauses ? form : rng.below(clauses)].atoms.push_back({form, limit});
  }
  rng.shuffle(choice);
  return Planted{std::move(problem), input, std::move(values)};
}

inline Planted plant(Rng& rng, const GraphStyle& style, Index clauses) {
  while (true) {
    Problem problem{random_graph(rng, style), random_box(rng, style)};
    if (auto planted = try_planting(rng, std::move(problem), clauses)) return std::move(*planted);
  }
}

/// Whether the goal answers for the values: it has one of their clauses, and all it knows is true.
inline testing::AssertionResult covers(const Goal& goal, const Trace& values) {
  if (std::ranges::none_of(goal.clauses(), [&](const Goal::OpenClause& open) {
        return satisfies(goal.clause(open.index), goal.program(), values);
      })) {
    return testing::AssertionFailure() << "no open clause is satisfied";
  }
  for (const SideRow& row : goal.rows()) {
    if (auto result = holds_at(row, goal.program(), values); !result) return result;
  }
  return encloses_all(goal.ranges(), values);
}

}  // namespace cinch
