// The solver comparison of GRENA's paper: see docs/refinement.md.
//
//     bench_solvers FOLDER [SECONDS]
//
// FOLDER has an instances.csv of `model,property,...` rows. For each model, this takes the first
// property that the relaxation leaves open, and assumes its worst clause. The dual bounds every
// input and unstable neuron. HiGHS solves a random sample of those bounds on the same LP for
// SECONDS (default 20), each from the last one's basis. All times are of one processor.
// The exit status is 1 if the dual ever passes the LP's optimum.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "bound/cover.hpp"
#include "bound/proof.hpp"
#include "bound/propagate.hpp"
#include "hull/lazy_hulls.hpp"
#include "io/file.hpp"
#include "lp/relaxation_program.hpp"
#include "refine/clause_bounds.hpp"
#include "refine/refinement.hpp"
#include "search/instance.hpp"

namespace cinch {
namespace {

constexpr Schedule kMarginAscent{200, 0.5, 0.985, 0.6};
/// Of SECONDS, for the inputs' bounds and the neurons'. A solve that has begun may go on.
constexpr std::array kTimeShares{0.25, 0.75};
/// For one solve, in seconds.
constexpr double kPatience = 60;
/// As a share of a range. HiGHS's own tolerances are 1e-7.
constexpr double kTolerance = 1e-5;
constexpr std::array kBins{1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0};

double processor_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

/// The inputs' bounds, or the neurons'.
struct Family {
  const char* name;
  std::vector<Index> neurons;
  double dual_seconds = 0;   ///< For all of the bounds.
  double highs_seconds = 0;  ///< For the sample.
  std::vector<double> gaps;  ///< From the LP's optimum to the dual's bound, as shares of the range.
  std::vector<double> gains;  ///< Likewise, to the bound before.

  [[nodiscard]] double bounds() const { return 2.0 * static_cast<double>(neurons.size()); }
  /// What HiGHS would take for all of the bounds.
  [[nodiscard]] double highs_estimate() const {
    return gaps.empty() ? 0 : highs_seconds * bounds() / static_cast<double>(gaps.size());
  }
};

/// HiGHS on one program. The simplex method sometimes stalls; the interior-point method then gives
/// the answer, and only its time is counted.
class Oracle {
 public:
  struct Answer {
    LpOutcome outcome;
    double seconds;
  };

  explicit Oracle(const LinearProgram& program)
      : program_(program), solver_(program), first_(timed(&LpSolver::minimise, program.cost)) {}

  /// For the program's own cost.
  [[nodiscard]] const Answer& first() const { return first_; }

  Answer minimise(std::span<const double> cost) {
    Answer answer = timed(&LpSolver::minimise, cost, 1 + (3 * first_.seconds));
    if (answer.outcome.best) return answer;
    answer = timed(&LpSolver::minimise_inside, cost);
    if (!answer.outcome.best) throw Error("HiGHS found no optimum");
    solver_ = LpSolver(program_);
    timed(&LpSolver::minimise, program_.cost);  // For a basis to go on from.
    return answer;
  }

 private:
  Answer timed(decltype(&LpSolver::minimise) method, std::span<const double> cost,
               double limit = kPatience) {
    const double start = processor_seconds();
    return {(solver_.*method)(cost, Deadline(limit)), processor_seconds() - start};
  }

  const LinearProgram& program_;
  LpSolver solver_;
  Answer first_;
};

/// One query's worst clause, relaxed with back-substituted ranges and one round of hull rows.
class Comparison {
 public:
  explicit Comparison(Instance instance)
      : instance_(std::move(instance)),
        proof_(instance_.graph, instance_.query, input_hull(instance_.query).value()) {}

  /// Nothing if the relaxation is empty.
  std::vector<Family> run(double seconds) {
    std::vector<Goal> goals = proof_.next_goals();
    Precision precision = Precision::float32;
    if (goals.empty() || !Propagation(runtime_).run(goals[0], enclosure_, {}, precision)) return {};
    assess(goals[0], enclosure_, kThoroughAscent, runtime_);
    if (goals[0].closed()) return {};
    Goal goal = std::move(std::move(goals[0]).split_clauses().front());
    enclosure_.enclose(goal, Detail::fine);
    Assessment assessment = assess(goal, enclosure_, kThoroughAscent, runtime_);
    LazyHulls(goal, enclosure_, {.size = 3}, LazyHulls::Choice::by_dual, runtime_)
        .round(assessment);
    assessment = assess(goal, enclosure_, kMarginAscent, runtime_, &assessment);
    if (goal.closed()) return {};

    const RelaxationProgram relaxation(goal, enclosure_, assessment.clause);
    Oracle oracle(relaxation.program);
    const auto& [cold, cold_seconds] = oracle.first();
    if (cold.status == LpOutcome::Status::infeasible) return {};
    fmt::print("  {} hull rows; least margin {:.4f} by the dual, {:.4f} by HiGHS in {:.1f} s\n",
               goal.rows().size(), goal.worst().margin, cold.bound, cold_seconds);

    std::vector<Family> families = list_bounds(goal);
    for (std::size_t i = 0; i < families.size(); ++i) {
      Goal copy = Attempt(goal).take();
      bound_by_dual(copy, assessment, families[i]);
      sample_by_highs(relaxation, oracle, copy, seconds * kTimeShares[i], families[i]);
    }
    return families;
  }

 private:
  static std::vector<Family> list_bounds(const Goal& goal) {
    std::vector<Family> families{{"inputs", all_indices(goal.program().inputs())}, {"neurons"}};
    std::erase_if(families[0].neurons, [&](Index input) { return is_fixed(goal.box()[input]); });
    std::vector<Index> unstable;
    for (Index layer = 1; layer < goal.program().layers(); ++layer) {
      find_unstable(goal, layer, unstable);
      families[1].neurons.insert(families[1].neurons.end(), unstable.begin(), unstable.end());
    }
    return families;
  }

  /// One batch, so that no bound gains from another.
  void bound_by_dual(Goal& goal, const Assessment& assessment, Family& family) {
    const double start = processor_seconds();
    Enclosure enclosure;
    enclosure.enclose(goal, Detail::fine);
    Refinement(goal, enclosure, runtime_).solve(family.neurons, assessment, kThoroughAscent);
    family.dual_seconds = processor_seconds() - start;
  }

  static void sample_by_highs(const RelaxationProgram& relaxation, Oracle& oracle,
                              const Goal& tightened, double seconds, Family& family) {
    std::vector<Index> bounds = all_indices(static_cast<Index>(2 * family.neurons.size()));
    std::ranges::shuffle(bounds, std::mt19937(1));  // NOLINT(*-msc*, *-seed): runs must repeat.
    const double start = processor_seconds();
    for (const Index bound : bounds) {
      const Index neuron = family.neurons[bound / 2];
      const bool upper = bound % 2 == 1;
      const auto [outcome, taken] = oracle.minimise(relaxation.cost_of(neuron, upper));
      const Interval before = relaxation.program.ranges[neuron];
      const auto gap = [&](Interval range) {
        return (outcome.bound - (upper ? -range.hi : range.lo)) / before.width();
      };
      family.gaps.push_back(gap(tightened.ranges()[neuron]));
      family.gains.push_back(gap(before));
      family.highs_seconds += taken;
      if (processor_seconds() - start >= seconds) break;
    }
  }

  Instance instance_;
  Proof proof_;
  Enclosure enclosure_;
  Runtime runtime_{1};
};

std::string quantile(std::vector<double> values, double share) {
  if (values.empty()) return "-";
  std::ranges::sort(values);
  const auto at = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  return fmt::format("{:.3f}%", 100 * std::max(0.0, values[std::min(at, values.size() - 1)]));
}

void print_times(const char* name, double bounds, double dual, double highs) {
  fmt::print("  {:<8}{:>7}{:>9.2f}{:>10.1f}{:>7.0f}", name, bounds, 1000 * dual / bounds,
             1000 * highs / bounds, highs / dual);
}

void print_table(const Family& inputs, const Family& neurons) {
  fmt::print(
      "           bounds  dual ms  HiGHS ms  ratio  sample  median gap  worst gap  median gain\n");
  for (const Family* family : {&inputs, &neurons}) {
    print_times(family->name, family->bounds(), family->dual_seconds, family->highs_estimate());
    fmt::print("{:>8}{:>12}{:>11}{:>13}\n", family->gaps.size(), quantile(family->gaps, 0.5),
               quantile(family->gaps, 1), quantile(family->gains, 0.5));
  }
  print_times("all", inputs.bounds() + neurons.bounds(), inputs.dual_seconds + neurons.dual_seconds,
              inputs.highs_estimate() + neurons.highs_estimate());
  fmt::print("\n");
  std::fflush(stdout);
}

void print_histogram(const char* name, const std::vector<double>& gaps) {
  constexpr std::size_t kBarWidth = 50;
  fmt::print("\nGaps of {} bounds on {}, as a share of the range; median {}\n", gaps.size(), name,
             quantile(gaps, 0.5));
  double low = -kInfinity;
  for (const double high : kBins) {
    const std::size_t count =
        std::ranges::count_if(gaps, [&](double gap) { return low < gap && gap <= high; });
    fmt::print("  up to {:>5}% {:>5} {}\n", 100 * high, count,
               std::string(kBarWidth * count / std::max<std::size_t>(gaps.size(), 1), '#'));
    low = high;
  }
}

int run(const std::filesystem::path& folder, double seconds) {
  std::set<std::string> compared;
  std::array<std::vector<double>, 2> gaps;
  std::istringstream lines(read_file(folder / "instances.csv"));
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    std::string model;
    std::string property;
    std::getline(std::getline(cells, model, ','), property, ',');
    if (property.empty() || compared.contains(model)) continue;
    fmt::print("{}\n", property);
    const std::vector<Family> families =
        Comparison(read_instance({folder / model, folder / property})).run(seconds);
    if (families.empty()) continue;
    compared.insert(model);
    print_table(families[0], families[1]);
    for (std::size_t i = 0; i < gaps.size(); ++i)
      gaps[i].insert(gaps[i].end(), families[i].gaps.begin(), families[i].gaps.end());
  }
  print_histogram("inputs", gaps[0]);
  print_histogram("neurons", gaps[1]);
  const auto passes = [](double gap) { return gap < -kTolerance; };
  const auto unsound =
      std::ranges::count_if(gaps[0], passes) + std::ranges::count_if(gaps[1], passes);
  fmt::print("\nBounds beyond the LP's optimum: {}\n", unsound);
  return unsound > 0 ? 1 : 0;
}

}  // namespace
}  // namespace cinch

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.empty() || arguments.size() > 2)
      throw cinch::Error("usage: bench_solvers FOLDER [SECONDS]");
    return cinch::run(arguments[0], arguments.size() > 1 ? std::stod(arguments[1]) : 20);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\n", stderr);
    return 2;
  }
}
