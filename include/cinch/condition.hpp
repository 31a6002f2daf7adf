// Properties that are built in memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace cinch {

/// An affine function of a model's inputs and outputs, each flattened row-major.
///
/// Its arithmetic is that of the real numbers: a coefficient that no double equals is enclosed.
struct Expression {
  struct Number {
    double lower = 0;
    double upper = 0;
  };
  struct Term {
    bool is_output = false;
    std::uint32_t index = 0;
    Number coefficient{1, 1};
  };
  std::vector<Term> terms;  ///< Inputs first, and by increasing index.
  Number constant;

  Expression(double value = 0) : constant{value, value} {}  // NOLINT(*-explicit-*)
  static Expression input(std::uint32_t index);
  static Expression output(std::uint32_t index);

  Expression& operator+=(const Expression& other);
};

Expression operator*(double factor, Expression expression);
Expression operator/(Expression expression, double divisor);
inline Expression operator*(const Expression& expression, double factor) {
  return factor * expression;
}
inline Expression operator-(const Expression& expression) { return -1 * expression; }
inline Expression operator+(Expression left, const Expression& right) { return left += right; }
inline Expression operator-(Expression left, const Expression& right) { return left += -right; }

/// All, or any, of some comparisons and other conditions. The default one is true.
struct Condition {
  struct Comparison {
    Expression excess;  ///< At most 0, or below 0 if strict.
    bool strict = false;
  };
  bool any = false;
  std::vector<Comparison> comparisons;
  std::vector<Condition> parts;
};

Condition operator<=(const Expression& left, const Expression& right);
Condition operator<(const Expression& left, const Expression& right);
inline Condition operator>=(const Expression& left, const Expression& right) {
  return right <= left;
}
inline Condition operator>(const Expression& left, const Expression& right) { return right < left; }

Condition operator&&(Condition left, Condition right);
Condition operator||(Condition left, Condition right);
Condition operator!(Condition condition);

/// The text of a VNN-LIB file, and what messages call it.
struct Vnnlib {
  std::string name;
  std::string text;
};

/// The bad case, which must bound every input: a VNN-LIB file, its text, or a condition.
using Specification = std::variant<std::filesystem::path, Vnnlib, Condition>;

}  // namespace cinch
