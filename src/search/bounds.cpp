#include "cinch/bounds.hpp"

#include <fmt/format.h>

#include "query/region.hpp"
#include "search/instance.hpp"
#include "search/ranges/narrowing.hpp"
#include "search/ranges/ranges.hpp"

namespace cinch {
namespace {

Query region_in(const InputBox& box, const Graph& graph) {
  Query region{.inputs = graph.input_size(), .outputs = graph.output_size()};
  for (const std::vector<double>* list : {&box.lower, &box.upper}) {
    if (list->size() == 1 || list->size() == region.inputs) continue;
    throw Error(fmt::format("the box has {} {} bounds, but the network has {} inputs", list->size(),
                            list == &box.lower ? "lower" : "upper", region.inputs));
  }
  std::vector<Interval> sides;
  for (Index i = 0; i < region.inputs; ++i) {
    const Interval side(box.lower[i % box.lower.size()], box.upper[i % box.upper.size()]);
    if (!side.finite()) throw Error(fmt::format("X_{} has a bound that is not finite", i));
    if (side.empty()) {
      throw Error(fmt::format("X_{} has the lower bound {:.15g}, above its upper bound {:.15g}", i,
                              side.lo, side.hi));
    }
    sides.push_back(side);
  }
  add_box(region.formula, sides);
  return region;
}

void check(const BoundsOptions& options) {
  if (options.method == Method::hull || options.method == Method::refine)
    throw Error("the methods hull and refine decide properties, and do not bound outputs");
  if (options.gap && !(*options.gap > 0)) throw Error("the gap must be positive");
  if (options.method != Method::interval_network &&
      !(options.export_lp.empty() && options.merged_lower.empty() &&
        options.merged_upper.empty())) {
    throw Error("only the method interval-network has a MILP or a merged network to write");
  }
}

}  // namespace

Bounds bounds(const ModelFile& model, const Region& region, const BoundsOptions& options) {
  check(options);
  Runtime runtime(options.threads, Deadline(options.timeout, options.interrupt));
  Family family(model, options.weights);
  const auto* const file = std::get_if<std::filesystem::path>(&region);
  const Query query = file != nullptr ? read_region(*file, family.graph(), model.path)
                                      : region_in(std::get<InputBox>(region), family.graph());
  try {
    return find_ranges(family, query, options, runtime);
  } catch (const EmptyRegion& error) {
    throw Error(fmt::format("{}: {}", file != nullptr ? file->string() : "the box", error.what()));
  }
}

}  // namespace cinch
