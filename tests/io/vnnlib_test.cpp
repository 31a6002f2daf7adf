#include "io/vnnlib.hpp"

#include <fmt/format.h>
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

std::string declared(const std::string& type, const std::string& rest) {
  return fmt::format(
      "(vnnlib-version <2.0>)(declare-network f (declare-input A {0} [2, 3])(declare-input B {0} "
      "[])"
      "(declare-hidden H {0} [2] \"a; (\\\"b\")(declare-output Y {0} [1])(declare-output N int64 "
      "[]))"
      "\n{1}",
      type, rest);
}

TEST(Vnnlib, TensorsAreNumberedRowMajor) {
  const Property read = parse_vnnlib("test", declared("real", "(assert (< A[1, 0] (+ B Y[0])))"));
  EXPECT_EQ(describe(read.query, read.query.formula.atoms), "X_3 - X_6 - Y_2 < 0");
  EXPECT_EQ(declared_name(read, 5), "A[1,2]");
  EXPECT_EQ(declared_name(read, 8), "H[1]");
  EXPECT_EQ(read.networks[0].tensors[2].source, "a; (\"b");
}

TEST(Vnnlib, ProductsAreComputedOnce) {
  const Property read = parse_vnnlib(
      "test", declared("real", "(assert (< (* 2 B (- H[0] 1) B) 0 (* 2 B (- H[0] 1))))"));
  ASSERT_EQ(read.computed.size(), 2);
  std::vector<double> values(read.query.inputs + read.query.outputs, 3);
  compute(read, values);
  EXPECT_EQ(values.back(), 36);
}

TEST(Vnnlib, FloatConstantsRoundOnce) {
  // Just above a tie of two floats, which a double would make a tie.
  const Property read = parse_vnnlib(
      "test", declared("float32", "(assert (<= (+ 0.1 0.2) (- B) 1.00000005960464477539062501))"));
  EXPECT_TRUE(read.computed.empty());
  EXPECT_EQ(read.query.formula.bounds.at(0).limit, Interval(-(0.1F + 0.2F)));
  EXPECT_EQ(read.query.formula.bounds.at(1).limit, Interval(-1 - 0x1p-23));
}

TEST(Vnnlib, ErrorsOfVersionTwo) {
  const std::string tensors = "(declare-input C float32 [])(declare-output D float32 []))";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"(assert (< A[2,0] 1))", "line 2: A[2,0] is no element of A, whose shape is [2,3]"},
      {"(assert (< A[0] 1))", "no element"},
      {"(assert (< A[0,-1] 1))", "no element"},
      {"(assert (< A 1))", "no element"},
      {"(assert (< A[0 0] 1))", R"(expected "," or "]")"},
      {"(assert (< f 1))", "f is used but has not been declared"},
      {"(assert (< (/ B 2) 1))", "expected +, - or *"},
      {"(assert (< B 1e39))", "out of the range"},
      {"(assert (< N 16777217))", "a comparison of integers"},
      {"(assert (< B 1))(declare-network g", "before any assertion"},
      {"(declare-const X_0 Real)", "cannot be mixed"},
      {"(declare-network A", "declared twice"},
      {"(declare-network ../g", "a name of letters"},
      {"(declare-network g (declare-input C real []))", "cannot mix"},
      {"(declare-network g (declare-input C int32 []))", "only real, float32 and float64"},
      {"(declare-network g (declare-input C float32 [0]))", "a length below 1"},
      {"(declare-network g (declare-input C float32 []))", "declares no output"},
      {"(declare-network g (equal-to g)" + tensors, "an earlier network"},
      {"(declare-network g (isomorphic-to f)" + tensors, "not like those of f"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&] { parse_vnnlib("test", declared("float32", text)); },
                ThrowsMessage<Error>(HasSubstr(message)));
  }
}

}  // namespace
}  // namespace cinch
