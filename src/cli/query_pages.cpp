#include "cli/query_pages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

#include "cli/format.hpp"
#include "cli/inspect_run.hpp"
#include "cli/report.hpp"
#include "graph/evaluate.hpp"
#include "search/answer.hpp"

namespace cinch::cli {
namespace {

using html::Page;
using html::Tone;

/// A long run keeps fewer points, as later ones replace the last if they are close to it in time.
void extend(html::Steps& line, double seconds, std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return;
  auto& points = line.points;
  if (points.size() > 1 && seconds < 1.01 * points[points.size() - 2].x) points.pop_back();
  points.push_back({seconds, *value});
}

std::optional<Interval> attained_range(const OutputRange& output) {
  if (!output.least || !output.greatest) return std::nullopt;
  return Interval(output.least->value, output.greatest->value);
}

void add_weights(Provenance& provenance, const Options& options) {
  const WeightIntervals& weights = options.weights;
  provenance.add_file("Lower weights", weights.lower);
  provenance.add_file("Upper weights", weights.upper);
  provenance.add_file("Partition", options.merging.file);
  if (weights.absolute != 0)
    provenance.add_setting("Weight radius", fmt::to_string(weights.absolute));
  if (weights.relative != 0)
    provenance.add_setting("Relative weight radius", fmt::to_string(weights.relative));
}

}  // namespace

VerifyPage::Subject::Subject(const Instance& instance) : property(summarise(instance.query)) {
  names = [declared = instance.declared, numbered = Query{instance.query.inputs}](Index variable) {
    return declared ? declared_name(*declared, variable) : variable_name(numbered, variable);
  };
  if (property.box.empty()) return;
  for (const Interval side : property.box) centre.inputs.push_back(side.centre());
  centre.outputs = run_model(instance.graph, centre.inputs);
  centre = as_declared(instance, centre);
  if (centre.inputs.size() == instance.query.inputs)
    shape = picture_shape(instance.graph.input_shape, Layout::chw);
}

VerifyPage::VerifyPage(std::span<const NamedModel> models, const std::string& property,
                       const Options& options) {
  for (const NamedModel& model : models) provenance_.add_model(model.file);
  provenance_.add_file("Property", property);
  add_weights(provenance_, options);
  provenance_.add_limits("Time limit", options.timeout, options.threads);
  provenance_.add_method(options);
}

void VerifyPage::note(const Progress& progress, double seconds) {
  extend(proven_, seconds, progress.proven_margin);
  extend(best_, seconds, progress.best_margin);
}

void VerifyPage::add_point(Page& page, const Point& point, const char* name) const {
  constexpr std::size_t kMostRows = 1000;
  const Point& centre = subject_->centre;
  if (subject_->shape) {
    add_comparison(page, "Inputs",
                   {*subject_->shape, centre.inputs, point.inputs, "centre of the region", name});
  }
  std::vector<Page::Row> rows;
  const auto list = [&](std::size_t first, std::span<const double> before,
                        std::span<const double> after) {
    for (std::size_t i = 0; i < std::min(after.size(), kMostRows); ++i) {
      rows.push_back({subject_->names(static_cast<Index>(first + i)),
                      fmt::format("{:.9g}", before[i]), fmt::format("{:.9g}", after[i])});
    }
  };
  if (!subject_->shape) list(0, centre.inputs, point.inputs);
  list(centre.inputs.size(), centre.outputs, point.outputs);
  page.table(
      {"variable",
       subject_->property.regions > 1 ? "centre of the first region" : "centre of the region",
       name},
      rows);
}

void VerifyPage::write(const Result& result, const std::string& path) {
  constexpr std::array kFindings{std::pair("The property is violated (sat)", Tone::bad),
                                 std::pair("The property holds (unsat)", Tone::good),
                                 std::pair("Undecided (unknown)", Tone::open),
                                 std::pair("Undecided (timed-out)", Tone::open)};
  const auto [finding, tone] = kFindings.at(static_cast<std::size_t>(result.verdict));
  Page page(provenance_.subject("verify"), finding, tone);
  page.paragraph(summary(result));
  const std::optional<Point>& point = result.witness ? result.witness : result.progress.best_point;
  if (subject_) {
    page.heading("Property");
    page.facts(in_words(subject_->property));
  }
  if (subject_ && point && !subject_->centre.inputs.empty()) {
    page.heading(result.witness ? "Counterexample" : "The closest point found");
    add_point(page, *point, result.witness ? "counterexample" : "closest point");
  }
  note(result.progress, result.seconds);
  // A proof leaves no clause to have a margin, and shows only that all were above zero.
  if (result.verdict == Verdict::unsat && !proven_.points.empty())
    proven_.points.push_back({result.seconds, 0});
  if (!proven_.points.empty()) {
    page.heading("The bound over time");
    page.figure({draw(html::StepChart{"seconds", "margin", {proven_, best_}, true}),
                 "The margin of an input is how far it is from violating the property. A proof "
                 "lifts the proven margin to 0, and a counterexample has a margin of 0 or less."});
  }
  provenance_.publish(std::move(page), path);
}

BoundsPage::BoundsPage(const ModelFile& model, const Region& region, const BoundsOptions& options) {
  provenance_.add_model(model);
  if (const auto* box = std::get_if<InputBox>(&region)) {
    provenance_.add_setting("Lower ends", fmt::format("{:.15g}", fmt::join(box->lower, ", ")));
    provenance_.add_setting("Upper ends", fmt::format("{:.15g}", fmt::join(box->upper, ", ")));
  } else {
    provenance_.add_file("Region", std::get<std::filesystem::path>(region));
  }
  add_weights(provenance_, options);
  provenance_.add_setting(
      "Gap", options.gap ? fmt::to_string(*options.gap) : "0.1% of each output's magnitude");
  provenance_.add_limits("Time limit", options.timeout, options.threads);
  provenance_.add_method(options);
}

void BoundsPage::note(const Bounds& bounds, double seconds) {
  double proven = 0;
  double attained = 0;
  for (const OutputRange& output : bounds.outputs) {
    proven += output.proven.upper - output.proven.lower;
    attained += attained_range(output).value_or(0).width();
  }
  const auto count = static_cast<double>(bounds.outputs.size());
  extend(proven_, seconds, proven / count);
  extend(attained_, seconds, attained / count);
}

void BoundsPage::write(const Bounds& bounds, const std::string& path) {
  constexpr std::size_t kMostBars = 40;
  std::vector<html::RangeRow> bars;
  std::vector<Page::Row> rows;
  bool closed = true;
  for (const OutputRange& output : bounds.outputs) {
    const std::string name = fmt::format("Y_{}", rows.size());
    const auto [lower, upper] = output.proven;
    const auto value = [](const std::optional<Attained>& end) {
      return end ? fmt::format("{:.6g}", end->value) : "";
    };
    if (bars.size() < kMostBars) bars.push_back({name, {lower, upper}, attained_range(output)});
    rows.push_back({name, rounded_down(lower), rounded_up(upper), value(output.least),
                    value(output.greatest), output.closed ? "yes" : "no"});
    closed = closed && output.closed;
  }
  Page page(provenance_.subject("bounds"),
            rows.size() == 1
                ? fmt::format("The output lies between {} and {}", rows[0][1], rows[0][2])
                : fmt::format("Proven ranges of {} outputs", rows.size()),
            closed ? Tone::good : Tone::plain);
  page.paragraph(summary(bounds));
  page.heading("Output ranges");
  page.figure(
      {draw(bars), fmt::format("Each true range lies between the two bars{}.",
                               bars.size() < rows.size() ? "; the table has the rest" : "")});
  page.table({"output", "proven lower", "proven upper", "least attained", "greatest attained",
              "within the gap"},
             rows);
  note(bounds, bounds.seconds);
  if (proven_.points.size() > 1) {
    page.heading("The bounds over time");
    page.figure({draw(html::StepChart{"seconds", "mean width", {proven_, attained_}, true}),
                 "The mean width of the outputs' ranges."});
  }
  provenance_.publish(std::move(page), path);
}

}  // namespace cinch::cli
