// Merges a network once and bounds its first output, for interval_networks.py. Prints one JSON
// object: the range that the dual proves, and HiGHS's upper bound, both for the merged network.
#include <fmt/format.h>

#include <ctime>
#include <exception>
#include <string>
#include <vector>

#include "inn/abstraction.hpp"
#include "inn/graphs.hpp"
#include "inn/milp.hpp"
#include "inn/original.hpp"
#include "io/onnx.hpp"
#include "search/instance.hpp"
#include "search/ranges/narrowing.hpp"

namespace cinch {
namespace {

/// The processor seconds since the last call with this `mark`.
double lap(std::clock_t& mark) {
  const std::clock_t start = std::exchange(mark, std::clock());
  return static_cast<double>(mark - start) / CLOCKS_PER_SEC;
}

void run(const std::vector<std::string>& words) {
  const Graph graph = read_onnx(words[0]);
  const Query region = read_region({words[0], words[1]}, graph);
  const Merging merging{
      .groups = std::stoi(words[3]),
      .partition = words[2] == "random" ? Merging::Partition::random : Merging::Partition::similar,
      .plain = words[2] != "better"};
  Runtime runtime(1);
  std::clock_t mark = std::clock();

  const std::vector<Interval> hull = hull_of(region);
  Original original(graph, hull);
  const IntervalNetwork network =
      original.abstract(merging, std::stoull(words[4]), runtime).merge();
  const double merge_seconds = lap(mark);
  const Milp milp(network, region);
  const double encode_seconds = lap(mark);
  const Milp::Minimum top = milp.minimise(0, -1, Deadline(std::stod(words[5])));
  const double solve_seconds = lap(mark);
  Brackets brackets(1);
  narrow(brackets, with_radii(network), region, {.method = Method::dual}, {}, runtime);

  fmt::println(
      R"({{"lower": {}, "upper": {}, "milp": {}, "optimal": {}, "merge": {}, "encode": {}, "solve": {}, "dual": {}}})",
      brackets.proven(0).lower, brackets.proven(0).upper,
      std::isfinite(top.bound) ? fmt::format("{}", -top.bound) : "Infinity", top.optimal,
      merge_seconds, encode_seconds, solve_seconds, lap(mark));
}

}  // namespace
}  // namespace cinch

int main(int argc, char** argv) {
  try {
    if (argc != 7) {
      throw cinch::Error(
          "usage: bench_merge MODEL REGION random|similar|better GROUPS SEED SECONDS");
    }
    cinch::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return 1;
  }
}
