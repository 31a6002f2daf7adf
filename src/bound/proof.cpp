#include "bound/proof.hpp"

namespace cinch {

LinearMap form_matrix(const Query& query) {
  std::vector<LinearMap::Entry> entries;
  for (Index form = 0; form < query.forms.size(); ++form) {
    for (const auto& [variable, coefficient] : query.forms[form].terms) {
      entries.push_back({form, variable, coefficient});
    }
  }
  return LinearMap::sparse(static_cast<Index>(query.forms.size()), query.inputs + query.outputs,
                           entries);
}

Proof::Proof(const Graph& graph, const Query& query, const std::vector<Interval>& hull,
             Clauses clauses)
    : program_(simplify(graph, form_matrix(query), hull)),
      enclosure_(enclose(program_, hull)),
      stream_(query, clauses == Clauses::all
                         ? std::span<const Interval>()
                         : enclosure_.ranges().subspan(program_.form_neuron(0))) {}

Proof::Proof(const Program& general, const Query& query, const std::vector<Interval>& hull)
    : program_(specialise(general.network(), form_matrix(query), hull), &general),
      enclosure_(enclose(program_, hull)),
      stream_(query, enclosure_.ranges().subspan(program_.form_neuron(0))) {}

Enclosure Proof::enclose(const Program& program, const std::vector<Interval>& hull) {
  Goal region(program, std::make_shared<Goal::Ledger>(),
              std::make_shared<Case>(Case{.box = {.outer = hull}}),
              std::vector(program.neurons(), Interval::whole()));
  Enclosure enclosure;
  enclosure.enclose(region, std::nullopt);
  return enclosure;
}

std::vector<Goal> Proof::next_goals() {
  const auto ranges = enclosure_.ranges();
  std::vector<Goal> goals;
  batch_.clear();
  if (resumed_) return next_resumed_goals();
  for (Case& next : stream_.next()) {
    batch_.push_back(std::make_shared<Case>(std::move(next)));
    goals.push_back(Goal(program_, ledger_, batch_.back(), {ranges.begin(), ranges.end()}));
  }
  return goals;
}

}  // namespace cinch
