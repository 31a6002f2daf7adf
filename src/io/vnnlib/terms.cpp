#include "io/vnnlib/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "io/decimal.hpp"
#include "io/limits.hpp"

namespace cinch::vnnlib {
namespace {

/// A list that is still open, as one short line.
std::string shown(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  std::string line;
  for (Tokens tokens("", text.substr(0, kLongest)); !tokens.peek().empty();) {
    if (!line.empty() && line.back() != '(' && tokens.peek() != ")") line += ' ';
    line += tokens.next();
  }
  return line + (text.size() > kLongest ? "...)" : ")");
}

bool over_inputs(std::span<const LinearForm::Term> terms) {
  return std::ranges::all_of(
      terms, [](const auto& term) { return term.variable < QueryBuilder::kFirstOutput; });
}

}  // namespace

void Terms::clear() {
  precision_ = scope_.precision();
  terms_.clear();
  last_.reset();
  has_integer_ = has_rounding_ = false;
}

std::pair<Sum, Sum> Terms::next_pair() {
  const std::string_view place = syntax_.peek();
  const Part left = last_ ? *last_ : read();
  const Part right = *(last_ = read());
  if (has_integer_ && has_rounding_) {
    syntax_.fail(place,
                 "a comparison of integers can have no arithmetic, and only constants that "
                 "the model's precision holds exactly");
  }
  const std::span<const Term> all = terms_;
  return {{all.subspan(left.first, right.first - left.first), left.constant},
          {all.subspan(right.first), right.constant}};
}

Terms::Part Terms::read() {
  if (syntax_.peek() != "(") return leaf(syntax_.take());
  const char* const start = syntax_.peek().data();
  const std::string_view head = syntax_.open("a term");
  if (head != "+" && head != "-" && head != "*" && (head != "/" || precision_))
    syntax_.unexpected(head, precision_ ? "+, - or *" : "+, -, * or /");
  Part result = read();
  if (head == "-" && !syntax_.more()) result = scale(result, -1);
  while (syntax_.more()) {
    const Part operand = read();
    if (head == "*") {
      result = multiply(result, operand, start);
    } else if (head == "/") {
      result = divide(result, operand, head);
    } else {
      result = add(result, head == "-" ? scale(operand, -1) : operand, start);
    }
  }
  const std::size_t addends = terms_.size() - result.first + (result.constant == 0 ? 0 : 1);
  if (precision_ && addends > 1) result = compute({pop(result)}, start);
  syntax_.close();
  return result;
}

Terms::Part Terms::leaf(std::string_view word) {
  const std::size_t first = terms_.size();
  if (const std::optional<Scope::Variable> variable = scope_.variable(word)) {
    has_integer_ = has_integer_ || variable->integer;
    terms_.push_back({variable->number, 1});
    return {first, 0};
  }
  const std::optional<Interval> number = enclose_decimal(word);
  if (!number) syntax_.unexpected(word, "a variable or a finite number");
  if (!precision_) return {first, *number};
  const Interval nearest = rounded_constant(word, *number);
  has_rounding_ = has_rounding_ || nearest != *number;
  return {first, nearest};
}

Interval Terms::rounded_constant(std::string_view word, Interval exact) const {
  const std::string_view text = word.substr(word.starts_with('+') ? 1 : 0);
  const std::optional<double> nearest = precision_ == Precision::float32
                                            ? std::optional<double>(parse_number<float>(text))
                                            : parse_number<double>(text);
  if (!nearest && exact.magnitude() < 1) return 0;
  if (!nearest || std::fpclassify(*nearest) == FP_SUBNORMAL)
    syntax_.fail(word, fmt::format("{} is out of the range of the query's type", quote(word)));
  return *nearest;
}

Interval Terms::fold(double a, double b, bool product, const char* start) const {
  // A double has over twice a float's digits, so rounding its result again does no harm.
  const double result = product ? a * b : a + b;
  const bool single = precision_ == Precision::float32;
  if (std::abs(result) >
          (single ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max()) ||
      std::fpclassify(result) == FP_SUBNORMAL) {
    syntax_.fail({start, 1}, "the constants here leave the range of the query's type");
  }
  return single ? static_cast<float>(result) : result;
}

Terms::Part Terms::add(Part sum, Part operand, const char* start) {
  if (!precision_) return {sum.first, sum.constant + operand.constant};
  has_rounding_ = true;
  if (!varies(sum)) return {sum.first, fold(sum.constant.lo, operand.constant.lo, false, start)};
  if (sum.constant == 0 || operand.constant == 0)
    return {sum.first, sum.constant + operand.constant};
  // Adding two constants early would skip a rounding.
  compute({pop(operand)}, start);
  return sum;
}

Terms::Part Terms::multiply(Part left, Part right, const char* start) {
  has_rounding_ = precision_.has_value();
  if (right.first > left.first && varies(right)) {
    if (scope_.networks().empty()) {
      syntax_.fail({start, 1}, "a product of variables is not linear, and needs VNN-LIB 2.0");
    }
    Operand second = pop(right);
    return compute({pop(left), std::move(second)}, start);
  }
  if (precision_ && !varies(left))
    return {left.first, fold(left.constant.lo, right.constant.lo, true, start)};
  const auto [part, factor] =
      varies(right) ? std::pair(right, left.constant) : std::pair(left, right.constant);
  const Part product = scale(part, factor);
  return precision_ && factor.magnitude() != 1 ? compute({pop(product)}, start) : product;
}

Terms::Part Terms::divide(Part left, Part right, std::string_view head) {
  if (varies(right)) syntax_.fail(head, "division by a variable is not linear");
  if (right.constant.contains(0)) syntax_.fail(head, "division by zero");
  for (Term& term : std::span(terms_).subspan(left.first))
    term.coefficient = term.coefficient / right.constant;
  return {left.first, left.constant / right.constant};
}

Terms::Part Terms::scale(Part part, Interval factor) {
  // Interval arithmetic widens even an exact product, if it is tiny.
  const auto times = [&](Interval value) {
    if (factor == -1) return -value;
    return value == 1 ? factor : value == -1 ? -factor : factor == 1 ? value : value * factor;
  };
  for (Term& term : std::span(terms_).subspan(part.first))
    term.coefficient = times(term.coefficient);
  return {part.first, times(part.constant)};
}

Terms::Operand Terms::pop(Part part) {
  Operand operand{{terms_.begin() + static_cast<std::ptrdiff_t>(part.first), terms_.end()},
                  part.constant};
  terms_.resize(part.first);
  return operand;
}

const Computed* Terms::definition(Index variable) const {
  const Index first = QueryBuilder::kFirstOutput + scope_.outputs();
  return variable >= first ? &computed_[variable - first] : nullptr;
}

Terms::Part Terms::compute(std::vector<Operand> factors, const char* start) {
  LinearForm key;
  Index depth = 0;
  for (const auto& [terms, constant] : factors) {
    key.terms.insert(key.terms.end(), terms.begin(), terms.end());
    key.terms.push_back({kNoIndex, constant});
    for (const Term& term : terms) {
      if (const Computed* earlier = definition(term.variable))
        depth = std::max(depth, earlier->depth + 1);
    }
  }
  if (!std::ranges::all_of(key.terms, &Interval::finite, &Term::coefficient))
    syntax_.fail({start, 1}, "the constants here are too large");
  const auto position = static_cast<Index>(scope_.outputs() + computed_.size());
  if (depth >= limits::kNesting || position >= limits::kVariables) {
    syntax_.fail({start, 1}, fmt::format("the arithmetic goes past the limit of {} operations in a "
                                         "chain, or of {} in all",
                                         limits::kNesting, limits::kVariables));
  }
  const auto [entry, added] = known_.emplace(std::move(key), QueryBuilder::kFirstOutput + position);
  const std::string_view text(start, std::to_address(syntax_.peek().begin()));
  if (added) computed_.push_back({std::move(factors), depth, shown(text)});
  terms_.push_back({entry->second, 1});
  return {terms_.size() - 1, 0};
}

bool Terms::add_implied(QueryBuilder& builder, Formula& into, const Sum& small,
                        const Sum& large) const {
  if (!precision_) return true;
  const bool below = !over_inputs(small.terms);
  const Sum& rounded = below ? small : large;
  const Sum& exact = below ? large : small;
  if (over_inputs(rounded.terms) || !over_inputs(exact.terms)) return true;
  const Computed* const computed = definition(rounded.terms[0].variable);
  if (computed == nullptr || computed->factors.size() > 1) return true;
  Operand operation = computed->factors[0];
  if (!over_inputs(operation.terms) ||
      operation.terms.size() + (operation.constant == 0 ? 0 : 1) > 2) {
    return true;
  }
  const Interval sign = rounded.terms[0].coefficient;
  for (Term& term : operation.terms) term.coefficient = term.coefficient * sign;
  const Sum unrounded{operation.terms, operation.constant * sign};

  // Rounding keeps order, even where it overflows. So the unrounded value is short of the exact
  // side's neighbour in the type.
  const bool single = precision_ == Precision::float32;
  const Interval step =
      Interval::around(1, 2 * (single ? kUnitRoundoff<float> : kUnitRoundoff<double>));
  const Interval near = (exact.constant * step) +
                        Interval::around(0, single ? kUnderflow<float> : kUnderflow<double>);
  std::vector<Term> terms(exact.terms.begin(), exact.terms.end());
  for (Term& term : terms) term.coefficient = term.coefficient * step;
  return below ? builder.compare(into, unrounded, {terms, near.hi}, false)
               : builder.compare(into, {terms, near.lo}, unrounded, false);
}

}  // namespace cinch::vnnlib
