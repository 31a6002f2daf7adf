#include "query/query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace cinch {
namespace {

using Term = LinearForm::Term;

/// Fifteen digits hide the width of a decimal's interval. Adding zero turns -0 into 0.
std::string number(Interval value) { return fmt::format("{:.15g}", value.centre() + 0.0); }

bool is_positive(const Term& term) { return term.coefficient.centre() > 0; }

/// Leads with the positive terms, and turns the atom round if it has none.
std::string describe(const Query& query, const Atom& atom) {
  std::vector<Term> terms = query.forms[atom.form].terms;
  const bool turned = std::ranges::none_of(terms, is_positive);
  std::ranges::stable_partition(terms, is_positive);
  std::string text;
  for (const Term& term : terms) {
    if (!text.empty()) text += turned || is_positive(term) ? " + " : " - ";
    const Interval size = is_positive(term) ? term.coefficient : -term.coefficient;
    if (size != 1) text += number(size) + " ";
    text += variable_name(query, term.variable);
  }
  return fmt::format("{} {}{} {}", text, turned ? '>' : '<', atom.strict ? "" : "=",
                     number(turned ? -atom.limit : atom.limit));
}

}  // namespace

std::string variable_name(const Query& query, Index variable) {
  if (query.names) return query.names(variable);
  return variable < query.inputs ? fmt::format("X_{}", variable)
                                 : fmt::format("Y_{}", variable - query.inputs);
}

bool FormOrder::operator()(const LinearForm& a, const LinearForm& b) const {
  const auto key = [](const Term& term) {
    return std::tuple(term.variable, term.coefficient.lo, term.coefficient.hi);
  };
  return std::ranges::lexicographical_compare(a.terms, b.terms, {}, key, key);
}

std::vector<Index> opposite_forms(const Query& query) {
  std::vector<Index> opposites(query.forms.size(), kNoIndex);
  std::map<LinearForm, Index, FormOrder> negations;
  for (Index i = 0; i < query.forms.size(); ++i) {
    if (const auto found = negations.find(query.forms[i]); found != negations.end()) {
      opposites[i] = found->second;
      opposites[found->second] = i;
      continue;
    }
    LinearForm negation = query.forms[i];
    for (Term& term : negation.terms) term.coefficient = -term.coefficient;
    negations.emplace(std::move(negation), i);
  }
  return opposites;
}

std::string describe(const Query& query, const Clause& clause) {
  if (clause.empty()) return "any output";
  std::string text;
  for (const Atom& atom : clause) text += (text.empty() ? "" : " and ") + describe(query, atom);
  return text;
}

}  // namespace cinch
