#include "search/ranges/ranges.hpp"

#include <array>

#include "bound/execution.hpp"
#include "inn/abstraction.hpp"
#include "inn/graphs.hpp"
#include "inn/onnx_end.hpp"
#include "inn/original.hpp"
#include "io/file.hpp"
#include "lp/lp_file.hpp"
#include "search/ranges/certify.hpp"

namespace cinch {
namespace {

class RangeFinder {
 public:
  RangeFinder(Family& family, const Query& region, const BoundsOptions& options, Runtime& runtime)
      : family_(family),
        region_(region),
        options_(options),
        runtime_(runtime),
        own_(region.outputs, options.gap) {}

  Bounds run() {
    if (options_.arithmetic == Semantics::floating_point) {
      family_.cover(with_rounding(family_.graph(), hull_of(region_)));
      arithmetic_ = arithmetic_of(family_.graph().precision);
    }
    publish();
    if (options_.method == Method::interval_network) {
      merge_and_bound();
    } else {
      bound_directly();
    }
    return result();
  }

 private:
  [[nodiscard]] Bounds result() const {
    Bounds bounds{.interval_tensors = family_.interval_tensors(),
                  .merged_layers = sizes_,
                  .seconds = runtime_.deadline().elapsed(),
                  .arithmetic = arithmetic_};
    Brackets all = own_;
    if (merged_ && options_.merging.plain) all.forget_floors();
    for (Index end = 0; merged_ && end < all.ends(); ++end) all.prove(end, merged_->floor(end));
    for (Index output = 0; output < region_.outputs; ++output) {
      OutputRange& range = bounds.outputs.emplace_back(all.range(output));
      if (!merged_) continue;
      range.merged = merged_->proven(output);
      range.milp = Range();
      if (minima_.empty()) continue;
      const Milp::Minimum& low = minima_[std::size_t{2} * output];
      const Milp::Minimum& high = minima_[(std::size_t{2} * output) + 1];
      range.milp = {low.bound + 0.0, -high.bound + 0.0};
      range.milp_optimal = low.optimal && high.optimal;
    }
    return bounds;
  }

  void publish() const {
    if (options_.on_bounds) options_.on_bounds(result());
  }

  void work_on(Brackets& brackets, const Graph& graph, Narrowing how) {
    how.publish = [this] { publish(); };
    narrow(brackets, graph, region_, how, options_, runtime_);
  }

  void bound_directly() {
    const Deadline& deadline = runtime_.deadline();
    const bool branches = options_.method == Method::automatic || options_.method == Method::branch;
    Narrowing how{.method = branches ? Method::branch : options_.method, .family = &family_};
    const auto chain =
        branches && family_.has_intervals() ? small_chain(family_.graph(), region_) : std::nullopt;
    if (chain) how.until = deadline.elapsed() + head_start(deadline);
    work_on(own_, family_.graph(), how);
    if (!chain || !own_.any_open()) return;

    minima_ = propose(Milp(*chain, region_), own_.ends(), deadline);
    how.method = Method::interval;
    for (const Milp::Minimum& minimum : minima_) how.starts.push_back(minimum.inputs);
    work_on(own_, family_.graph(), how);
    certify(own_, *chain, region_, minima_, std::nullopt, options_, runtime_);
  }

  [[nodiscard]] IntervalNetwork merge() {
    Original original(family_.graph(), hull_of(region_));
    const Abstraction abstraction = original.abstract(options_.merging, options_.seed, runtime_);
    sizes_ = abstraction.sizes();
    return abstraction.merge();
  }

  void save(const IntervalNetwork& network, const Milp& milp) const {
    if (!options_.merged_lower.empty()) write_file(options_.merged_lower, onnx_end(network, false));
    if (!options_.merged_upper.empty()) write_file(options_.merged_upper, onnx_end(network, true));
    const std::array<std::string, 1> comments{
        "The runs of a merged network: minimise or maximise any output Y_j."};
    if (!options_.export_lp.empty())
      write_file(options_.export_lp, format_lp(milp.program(), comments));
  }

  void merge_and_bound() {
    const IntervalNetwork network = merge();
    const Milp milp(network, region_);
    save(network, milp);
    Brackets& merged = merged_.emplace(region_.outputs);
    const Graph graph = with_radii(network);
    work_on(merged, graph, {.method = Method::dual});
    work_on(
        own_, family_.graph(),
        {.method = options_.merging.plain ? Method::interval : Method::dual, .family = &family_});

    minima_ = propose(milp, merged.ends(), runtime_.deadline());
    for (Index end = 0; end < merged.ends(); ++end) {
      // The merged network has all the original's runs, so HiGHS has failed if it lost one.
      const double reached = own_.reached(end);
      if (minima_[end].bound > reached + (1e-4 * (1 + std::abs(reached)))) minima_[end] = {};
    }
    publish();
    if (suits_exact_form(network))
      return certify(merged, network, region_, minima_, options_.gap, options_, runtime_);
    for (Index end = 0; end < merged.ends(); ++end) {
      const double bound = minima_[end].bound;
      merged.aim(end, bound - options_.gap.value_or(1e-3 * std::abs(bound)));
    }
    work_on(merged, graph, {});
  }

  Family& family_;
  const Query& region_;
  const BoundsOptions& options_;
  Runtime& runtime_;
  Arithmetic arithmetic_ = Arithmetic::real;
  Brackets own_;
  std::optional<Brackets> merged_;
  std::vector<Milp::Minimum> minima_;
  std::vector<MergedLayer> sizes_;
};

}  // namespace

Bounds find_ranges(Family& family, const Query& region, const BoundsOptions& options,
                   Runtime& runtime) {
  return RangeFinder(family, region, options, runtime).run();
}

}  // namespace cinch
