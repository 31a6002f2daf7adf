#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cinch/arithmetic.hpp"
#include "cinch/error.hpp"
#include "cinch/intervals.hpp"
#include "cinch/model.hpp"

namespace cinch {

/// A property describes the bad case: `sat` is a counterexample and `unsat` a proof.
enum class Verdict : std::uint8_t { sat, unsat, unknown, timed_out };

enum class Method : std::uint8_t {
  automatic,         ///< A ladder of the others, chosen from traits of the network and the query.
  interval,          ///< Interval arithmetic.
  crown,             ///< Back-substitution with fixed slopes.
  dual,              ///< Back-substitution with optimised slopes.
  branch,            ///< Branch and bound.
  hull,              ///< WraAct's verifier: rows over groups of neurons, and no branching.
  refine,            ///< GRENA's verifier: bounds tightened under each clause, and no branching.
  interval_network,  ///< Neurons merged into groups with interval weights; see `Merging`.
};

/// An input, and the outputs of the original graph on it in the model's own precision.
struct Point {
  std::vector<double> inputs;
  std::vector<double> outputs;
};

/// How far a run has come.
///
/// The margin of an input is the amount by which it misses the nearest clause of the property, so
/// the property holds where the margin is positive.
struct Progress {
  std::string stage;
  std::uint64_t subproblems = 0;  ///< Bounded so far.
  std::uint64_t open_subproblems = 0;
  std::vector<std::string> open_clauses;  ///< The first few, in words.
  std::uint64_t open_clause_count = 0;
  std::optional<double> proven_margin;  ///< No input has a smaller margin.
  std::optional<Point> best_point;      ///< The input with the smallest margin found.
  std::optional<double> best_margin;
};

/// How `Method::hull` groups a layer's neurons, widest first.
struct HullGroups {
  int block = 50;   ///< Groups are drawn from this many successive neurons.
  int size = 4;     ///< The neurons in a group.
  int overlap = 1;  ///< The most that two groups share.

  [[nodiscard]] bool valid() const {
    return size >= 2 && size <= 8 && block >= size && block <= 100 && overlap >= 0 &&
           overlap < size;
  }
};

struct Options {
  double timeout = std::numeric_limits<double>::infinity();  ///< In seconds, loading included.
  int threads = 0;                                           ///< 0 uses every core.
  std::size_t memory = std::size_t{1} << 30;  ///< Bytes that open subproblems may take.
  Method method = Method::automatic;
  bool attack = true;  ///< Whether to run the gradient attack.
  std::uint64_t seed = 0;
  HullGroups hull_groups;
  int rounds = 6;          ///< The most that `Method::refine` gives one clause.
  int labels_at_once = 1;  ///< How many clauses it assumes together.
  WeightIntervals weights;
  Merging merging;
  Semantics arithmetic = Semantics::real;
  std::string device = "cpu";                    ///< "cpu", "cuda" or "cuda:N".
  const std::atomic<bool>* interrupt = nullptr;  ///< Once true, the run ends with `unknown`.

  /// The callbacks are optional, and are called by one thread at a time.
  std::function<void(std::string_view)> on_log;  ///< Which strategy runs, and why.
  std::function<void(std::string_view)> on_warning;
  std::function<void(const Progress&)> on_progress;
};

struct Result {
  Verdict verdict = Verdict::unknown;
  /// The model's own precision for a counterexample or a floating-point proof; otherwise `real`.
  Arithmetic arithmetic = Arithmetic::real;
  std::optional<Point> witness;  ///< Present exactly when the verdict is `sat`.
  /// The region admits no value of the model's input type, so the witness takes the nearest one.
  bool witness_rounded = false;
  std::vector<WeightTensor> witness_weights;  ///< Those that the witness needs changed.
  std::vector<std::string> interval_tensors;  ///< Those whose weights `Options::weights` widened.
  /// The largest merged network that `Method::interval_network` needed, by hidden layer.
  std::vector<MergedLayer> merged_layers;
  std::string reason;  ///< Why the verdict is `unknown`.
  Progress progress;
  double seconds = 0;
};

/// Decides a VNN-LIB property of a model. Either file may be gzip-compressed.
///
/// `unsat` is a theorem about the stored weights in `options.arithmetic`. Throws `Error` on bad
/// input. The time limit and the interrupt are polled between steps, but not while a file is being
/// read.
[[nodiscard]] Result verify(const ModelFile& model, const std::filesystem::path& property,
                            const Options& options = {});

}  // namespace cinch
