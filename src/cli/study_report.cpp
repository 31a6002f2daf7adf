#include "cli/study_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "cli/format.hpp"
#include "html/chart.hpp"
#include "io/csv.hpp"

namespace cinch::cli {
namespace {

using Row = std::vector<std::string>;

constexpr std::array kStatuses{Status::verified, Status::falsified, Status::undecided,
                               Status::misclassified};

std::size_t row_of(const StudyReport& report, const SampleResult& result) {
  return report.study.data().first_row + result.sample;
}

std::string class_name(Index index, const char* none) {
  return index == kNoIndex ? none : fmt::to_string(index);
}

std::vector<double> curve_radii(const StudyReport& report, int most) {
  const double end = curve_end(report.results);
  return end > 0 ? html::round_steps({0, end}, most) : std::vector<double>{0};
}

std::string first_rows(const StudyReport& report, Status status) {
  constexpr std::size_t kRowsNamed = 10;
  std::vector<std::size_t> rows;
  for (const SampleResult& result : report.results) {
    if (result.status == status) rows.push_back(row_of(report, result));
  }
  if (rows.empty()) return "";
  const bool more = rows.size() > kRowsNamed;
  rows.resize(std::min(rows.size(), kRowsNamed));
  return fmt::format("  row{} {}{}", rows.size() == 1 ? "" : "s", fmt::join(rows, ", "),
                     more ? ", ..." : "");
}

std::string counts_as_text(const StudyReport& report) {
  const std::size_t correct = report.study.correct_count();
  const std::size_t verified = count(report.results, Status::verified);
  std::string text;
  for (const Status status : kStatuses) {
    text += fmt::format("{:16}{}", fmt::format("{}:", status_name(report, status)),
                        share_of(count(report.results, status), report.results.size()));
    if (status != Status::verified) {
      text += first_rows(report, status);
    } else if (correct > 0) {
      text += fmt::format(", or {} of those classified correctly", share_of(verified, correct));
    }
    text += '\n';
  }
  return text;
}

std::string radii_as_text(const StudyReport& report) {
  std::string text;
  for (const Row& row : sample_table(report)) {
    const auto cell = [&](std::size_t column) { return row[column].empty() ? "-" : row[column]; };
    text += fmt::format("\n{:>6} {:>6}  {:14}{:>12}{:>12}{:>15}", row[0], row[1], row[3], cell(4),
                        cell(5), cell(6));
  }
  text += fmt::format("\n\n{:>12}{:>20}{:>10}\n", "radius", "certified accuracy", "at most");
  for (const double radius : curve_radii(report, 12)) {
    const auto [certified, unbroken] = accuracy_at(report.results, radius);
    text += fmt::format("{:12g}{:19.1f}%{:9.1f}%\n", radius, 100 * certified, 100 * unbroken);
  }
  return text;
}

std::string sample_as_json(const StudyReport& report, const SampleResult& result) {
  const std::string bounds =
      report.request.eps
          ? fmt::format(R"("distance":{})", result.status == Status::falsified
                                                ? json_number(result.upper)
                                                : std::string("null"))
          : fmt::format(R"("lower":{},"upper":{})", result.lower, json_number(result.upper));
  return fmt::format(
      R"({{"row":{},"label":{},"predicted":{},"result":"{}",{},"witness_class":{},"seconds":{},"reason":{}}})",
      row_of(report, result), report.study.data().labels[result.sample],
      class_name(report.study.prediction(result.sample), "null"),
      status_name(report, result.status), bounds, class_name(result.witness_class, "null"),
      result.seconds, result.reason.empty() ? "null" : json_string(result.reason));
}

std::string curve_as_json(const StudyReport& report) {
  Row points;
  for (const double radius : curve_radii(report, 100)) {
    const auto [certified, unbroken] = accuracy_at(report.results, radius);
    points.push_back(
        fmt::format(R"({{"radius":{},"certified":{},"at_most":{}}})", radius, certified, unbroken));
  }
  return fmt::format("[{}]", fmt::join(points, ","));
}

const char* proof_arithmetic(const StudyReport& report) {
  const bool real = report.request.settings.options.arithmetic == Semantics::real;
  return real ? "real" : precision_name(report.study.graph().precision);
}

}  // namespace

std::string share_of(std::size_t part, std::size_t whole) {
  // Rounded down, so that 100% means all.
  const std::size_t thousandths = 1000 * part / whole;
  return fmt::format("{} of {} ({}.{}%)", part, whole, thousandths / 10, thousandths % 10);
}

std::string clean_accuracy(const StudyReport& report) {
  return "clean accuracy: " + share_of(report.study.correct_count(), report.results.size());
}

const char* norm_name(Norm norm) {
  constexpr std::array kNames{"1", "2", "inf"};
  return kNames.at(static_cast<std::size_t>(norm));
}

const char* status_name(const StudyReport& report, Status status) {
  constexpr std::array kAtOneRadius{"verified", "falsified", "undecided", "misclassified"};
  constexpr std::array kOfARadius{"closed", "", "open", "misclassified"};
  return (report.request.eps ? kAtOneRadius : kOfARadius).at(static_cast<std::size_t>(status));
}

std::vector<Row> sample_table(const StudyReport& report) {
  const bool radii = !report.request.eps;
  std::vector<Row> rows{{"row", "label", "predicted", "result", "lower",
                         radii ? "upper" : "distance", "witness_class", "seconds", "reason"}};
  for (const SampleResult& result : report.results) {
    const bool bounded = radii ? std::isfinite(result.upper) : result.status == Status::falsified;
    rows.push_back({fmt::to_string(row_of(report, result)),
                    fmt::to_string(report.study.data().labels[result.sample]),
                    class_name(report.study.prediction(result.sample), ""),
                    status_name(report, result.status), rounded_down(result.lower),
                    bounded ? rounded_up(result.upper) : "", class_name(result.witness_class, ""),
                    fmt::format("{:.3f}", result.seconds), result.reason});
  }
  if (!radii) {
    for (Row& row : rows) row.erase(row.begin() + 4);
  }
  return rows;
}

std::string to_text(const StudyReport& report) {
  return clean_accuracy(report) + '\n' +
         (report.request.eps ? counts_as_text(report) : radii_as_text(report));
}

std::string to_csv(const StudyReport& report) {
  std::string text;
  for (Row& row : sample_table(report)) {
    row.back() = as_cell(row.back());
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

std::string to_json(const StudyReport& report) {
  const std::size_t total = report.results.size();
  std::string text =
      fmt::format(R"({{"total":{},"clean_accuracy":{})", total,
                  static_cast<double>(report.study.correct_count()) / static_cast<double>(total));
  for (const Status status : kStatuses) {
    if (status == Status::falsified && !report.request.eps) continue;
    text += fmt::format(R"(,"{}":{})", status_name(report, status), count(report.results, status));
  }
  text += report.request.eps ? fmt::format(R"(,"eps":{:.15g})", report.request.eps->centre())
                             : fmt::format(R"(,"curve":{})", curve_as_json(report));
  Row samples;
  for (const SampleResult& result : report.results)
    samples.push_back(sample_as_json(report, result));
  return text + fmt::format(R"(,"norm":"{}","proof_arithmetic":"{}","witness_arithmetic":"{}",)"
                            R"("warning":{},"seconds":{},"samples":[{}]}})"
                            "\n",
                            norm_name(report.request.settings.norm), proof_arithmetic(report),
                            precision_name(report.study.graph().precision),
                            report.doubt ? json_string(*report.doubt) : "null", report.seconds,
                            fmt::join(samples, ","));
}

std::string summary(const StudyReport& report) {
  const char* norm = norm_name(report.request.settings.norm);
  const std::string claim =
      report.request.eps
          ? fmt::format("Verified: the class stays, with no tie, within {} in the L-{} norm.",
                        report.request.eps_text, norm)
          : fmt::format(
                "Each class stays, with no tie, up to its lower bound in the L-{} norm. "
                "Closed: the bounds agree to {:g}%.",
                norm, 100 * report.request.radius.tolerance);
  return fmt::format(
      "{}\nProofs are for the stored weights in {} arithmetic, and counterexamples were replayed "
      "in {}.\nThe run took {}.\n",
      claim, proof_arithmetic(report), precision_name(report.study.graph().precision),
      duration(report.seconds));
}

}  // namespace cinch::cli
