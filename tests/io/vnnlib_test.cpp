#include "io/vnnlib.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "cinch/error.hpp"
#include "support/property.hpp"

namespace cinch {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string atoms_of(const std::string& formula) {
  const Query query = property(2, 2, "(assert " + formula + ")");
  return describe(query, query.formula.atoms);
}

TEST(Vnnlib, CollectsLinearTerms) {
  EXPECT_EQ(atoms_of("(>= Y_0 Y_1)"), "Y_1 - Y_0 <= 0");
  EXPECT_EQ(atoms_of("(< 0.1 Y_1)"), "Y_1 > 0.1");
  EXPECT_EQ(atoms_of("(<= (- Y_0 X_0 1) (/ X_1 4))"), "Y_0 - X_0 - 0.25 X_1 <= 1");
  EXPECT_EQ(atoms_of("(<= (* 2 (+ Y_0 1 Y_0) 3) (- 2))"), "12 Y_0 <= -8");
  EXPECT_EQ(atoms_of("(<= (+ X_0 Y_0) X_0)"), "Y_0 <= 0");
  EXPECT_EQ(atoms_of("(== Y_0 2)"), "Y_0 <= 2 and Y_0 >= 2");
  EXPECT_EQ(atoms_of("(< 0 Y_0 1)"), "Y_0 > 0 and Y_0 < 1");
  EXPECT_EQ(atoms_of("(not (=> (<= Y_0 1) (<= Y_1 2)))"), "Y_0 <= 1 and Y_1 > 2");
}

TEST(Vnnlib, OneInputMakesABound) {
  const Query query = property(2, 1, "(assert (< (* -2 X_1) 1))");
  ASSERT_EQ(query.formula.bounds.size(), 1);
  const InputBound& bound = query.formula.bounds.front();
  EXPECT_EQ(bound.input, 1);
  EXPECT_EQ(bound.limit, Interval(-0.5));
  EXPECT_FALSE(bound.upper);
  EXPECT_TRUE(bound.strict);
  EXPECT_TRUE(query.forms.empty());
}

TEST(Vnnlib, SharesFormsAndFlattensChoices) {
  const Query query = property(
      1, 2, "(assert (or (<= Y_0 Y_1) (and (or (>= (+ 1 Y_1) Y_0) (or (< (- Y_0 Y_1) 3))))))");
  ASSERT_EQ(query.forms.size(), 1);
  EXPECT_EQ(query.forms[0].terms[1].variable, 2);
  EXPECT_EQ(query.forms[0].terms[1].coefficient, Interval(-1));
  ASSERT_EQ(query.formula.choices.size(), 1);
  EXPECT_EQ(query.formula.choices[0].size(), 3);
}

TEST(Vnnlib, DeclarationsMayComeLateAndInAnyOrder) {
  const Query query = parse_vnnlib("test",
                                   "\xEF\xBB\xBF(declare-const Y_0 Real)(assert (<= Y_0 1));)\r\n"
                                   "(declare-const\tX_1 Real)(declare-const X_0 Real) ; end")
                          .query;
  EXPECT_EQ(query.inputs, 2);
  EXPECT_EQ(query.forms.at(0).terms.at(0).variable, 2);
}

TEST(Vnnlib, ErrorsNameTheLineAndTheCause) {
  std::string deep = "(assert ";
  for (int i = 0; i < 100'000; ++i) deep += "(not ";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"\n(assert (<= Y_0 1)", "test: line 3: the parenthesis opened here is never closed"},
      {"(assert (<= Y_0 1)\n(assert (<= Y_0 2))", "line 2: the parenthesis opened here"},
      {"(assert (or (<= Y_0 1)\n(assert (<= Y_0 2))", "line 2: the parenthesis opened here"},
      {"(assert (<= Y_0 1)))", R"x(line 2: expected "(" but found ")")x"},
      {"(assert (<= Y_0 Y_2))", "line 2: Y_2 is used but has not been declared"},
      {"(assert (<= Y_0 1,5))", "expected a variable or a finite number but found \"1,5\""},
      {"(assert (<= Y_0))", "expected a variable or a finite number"},
      {"(assert (<= (* X_0 Y_0) 1))", "not linear"},
      {"(assert (<= (/ 1 X_0) 1))", "not linear"},
      {"(assert (<= (/ X_0 0) 1))", "division by zero"},
      {"(assert (<= (abs X_0) 1))", "found \"abs\""},
      {"(assert (xor (<= X_0 1)))", "found \"xor\""},
      {"(assert (<= 0.1 0.1))", "too close to compare"},
      {"(assert (<= Y_0 (* 1e300 1e300)))", "too large"},
      {"(declare-const X_0 Real)", "X_0 is declared twice"},
      {"(declare-const X_2 Real)", "X_2 is declared but X_1 is not"},
      {"(declare-const X_1 Int)", "expected Real"},
      {"(declare-const speed Real)", "found \"speed\""},
      {"(vnnlib-version <3.0>)", "a supported version"},
      {"(declare-network f)", "cannot be mixed"},
      {"(declare-const X_99999999999 Real)", "past the limit of 16777216"},
      {deep, "nest more than"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&] { property(1, 1, text); }, ThrowsMessage<Error>(HasSubstr(message)));
  }
  EXPECT_THAT([] { parse_vnnlib("test", "; no more"); }, ThrowsMessage<Error>(HasSubstr("empty")));
}

}  // namespace
}  // namespace cinch
