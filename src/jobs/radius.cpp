#include "jobs/radius.hpp"

#include <algorithm>
#include <utility>

#include "bound/runtime.hpp"
#include "query/cases.hpp"
#include "search/witness.hpp"

namespace cinch {
namespace {

/// Bisects with cheap bounds first, and then with the full method for ever longer.
///
/// A proof settles all smaller radii. A witness settles all beyond its own distance, once it has
/// been walked back towards the sample, which usually skips many steps of the bisection.
class RadiusSearch {
 public:
  RadiusSearch(const Study& study, std::size_t sample, const RadiusSettings& settings,
               const Share& share)
      : study_(study),
        share_(share),
        options_(study.settings().options),
        deadline_(options_.timeout, options_.interrupt),
        tolerance_(settings.tolerance),
        limit_(radius_limit(study, settings)),
        result_{.sample = sample} {}

  SampleResult run() && {
    constexpr double kShortestSlice = 0.05;
    bisect(Method::crown, kInfinity, true);
    double slice = std::max(kShortestSlice, 4 * longest_probe_);
    // By the second pass the attack has had its say, so only the lower bound is worth more time.
    bool cut_short = bisect(options_.method, slice, true);
    while (cut_short) cut_short = bisect(options_.method, slice *= 3, false);

    if (closed()) {
      result_.status = Status::verified;
      result_.reason.clear();
    } else if (deadline_.passed()) {
      result_.reason = deadline_.interrupted() ? "the run was interrupted" : "time ran out";
    } else if (result_.reason.empty()) {
      result_.reason = "the answer hangs on rounding";
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] double top() const { return std::min(result_.upper, limit_); }
  [[nodiscard]] bool closed() const {
    return result_.witness ? top() - result_.lower <= tolerance_ * top() : result_.lower >= limit_;
  }

  /// Narrows the bracket from outside the radii that prove too hard, for as long as that pays.
  /// Returns whether more time could narrow it further.
  bool bisect(Method method, double slice, bool both_sides) {
    constexpr double kWorthwhile = 0.2;  // The least share of the bracket to halve.
    constexpr double kSmallest = 1e-9;   // As a share of the limit.
    std::vector<double> hard;
    bool cut_short = false;
    while (!closed() && !deadline_.passed() && top() > kSmallest * limit_) {
      std::erase_if(hard, [&](double radius) { return radius <= result_.lower || radius > top(); });
      Interval gap(result_.lower, hard.empty() ? top() : std::ranges::min(hard));
      if (!hard.empty() && both_sides && top() - std::ranges::max(hard) > gap.width())
        gap = {std::ranges::max(hard), top()};
      // Until something is proved, the scale of the answer is unknown.
      const bool scaling = gap.lo == 0 && gap.hi > kSmallest * limit_;
      if (!scaling && gap.width() < kWorthwhile * (top() - result_.lower)) break;
      const double radius = hard.empty() && !result_.witness ? limit_ : gap.centre();
      if (radius <= gap.lo) break;
      const Verdict verdict = probe(radius, method, slice);
      if (verdict != Verdict::unsat) hard.push_back(radius);
      cut_short = cut_short || verdict == Verdict::timed_out;
    }
    return cut_short && !closed() && !deadline_.passed();
  }

  Verdict probe(double radius, Method method, double slice) {
    // The proof also covers any decimal that reads back as this radius.
    const Query query =
        study_.encoder().query(result_.sample, study_.settings().norm, {radius, next_up(radius)});
    Options options = options_;
    options.method = method;
    Runtime runtime(share_, deadline_.within(slice), backend::open_device(options.device));
    Result answer = study_.decide(query, options, runtime);
    longest_probe_ = std::max(longest_probe_, runtime.deadline().elapsed());
    if (answer.verdict == Verdict::unsat) result_.lower = radius;
    if (answer.verdict == Verdict::unknown) result_.reason = answer.reason;
    if (answer.verdict == Verdict::sat) {
      SampleResult found = result_;
      set_witness(study_, walk_back(query, std::move(*answer.witness)), found);
      if (found.upper < result_.upper) result_ = std::move(found);
      // Users deploy the model's own precision, so no proof stands against a run in it.
      if (result_.lower >= result_.upper) result_.lower = result_.upper * (1 - (tolerance_ / 2));
    }
    return answer.verdict;
  }

  /// A witness on the line from this one to the sample, near where the class changes.
  [[nodiscard]] Point walk_back(const Query& query, Point witness) const {
    constexpr int kMostSteps = 40;
    const std::vector<Case> cases = CaseStream(query, {}).next();
    const std::vector<double> centre = study_.encoder().point(result_.sample);
    const auto replay = [&](double share) -> std::optional<Point> {
      Lead lead{&cases.at(0), 0, centre};
      for (std::size_t i = 0; i < centre.size(); ++i)
        lead.point[i] += share * (witness.inputs[i] - centre[i]);
      Witnesses witnesses(study_.graph(), query);
      witnesses.offer(lead);
      return witnesses.settled() ? std::optional(witnesses.best()->point) : std::nullopt;
    };
    Interval shares(0, 1);
    for (int step = 0; step < kMostSteps && shares.width() > tolerance_ / 8 * shares.hi; ++step) {
      if (deadline_.passed()) break;
      const double middle = shares.centre();
      (replay(middle) ? shares.hi : shares.lo) = middle;
    }
    // A little short of the boundary, so that another runtime's rounding agrees.
    const double kept = shares.hi * (1 + (tolerance_ / 16));
    return kept < 1 ? replay(kept).value_or(witness) : witness;
  }

  const Study& study_;
  const Share& share_;
  const Options& options_;
  Deadline deadline_;
  double tolerance_;
  double limit_;
  double longest_probe_ = 0;
  SampleResult result_;
};

}  // namespace

double radius_limit(const Study& study, const RadiusSettings& settings) {
  if (settings.limit) return *settings.limit;
  const Preprocessing& steps = study.encoder().steps();
  const double side = add_up(steps.valid.highest.hi, -steps.valid.lowest.lo);
  if (!std::isfinite(side)) throw Error("the valid range has no end, so --max-eps must give one");
  const Interval inputs = study.data().width;
  const Norm norm = study.settings().norm;
  return norm == Norm::infinity ? side
                                : mul_up(side, (norm == Norm::one ? inputs : sqrt(inputs)).hi);
}

SampleResult find_radius(const Study& study, std::size_t sample, const RadiusSettings& settings,
                         const Share& share) {
  return RadiusSearch(study, sample, settings, share).run();
}

SampleTask sample_task(const Study& study, std::optional<Interval> eps, RadiusSettings settings) {
  if (!eps) static_cast<void>(radius_limit(study, settings));
  return [&study, eps, settings](std::size_t sample, const Share& share) {
    return eps ? decide_sample(study, sample, *eps, share)
               : find_radius(study, sample, settings, share);
  };
}

Accuracy accuracy_at(std::span<const SampleResult> results, double radius) {
  Accuracy counts;
  for (const SampleResult& result : results) {
    if (result.status == Status::misclassified) continue;
    if (result.lower >= radius) ++counts.certified;
    if (result.upper > radius) ++counts.unbroken;
  }
  const auto total = static_cast<double>(results.size());
  return {counts.certified / total, counts.unbroken / total};
}

double curve_end(std::span<const SampleResult> results) {
  double end = 0;
  for (const SampleResult& result : results)
    end = std::max(end, std::isfinite(result.upper) ? result.upper : result.lower);
  return end;
}

}  // namespace cinch
