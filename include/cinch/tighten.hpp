// Where in its region a property could still fail: bounds on inputs and neurons under each clause.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "cinch/arithmetic.hpp"
#include "cinch/error.hpp"
#include "cinch/model.hpp"

namespace cinch {

/// The bounds of one input or neuron.
struct Narrowed {
  struct Range {
    double lower;
    double upper;
  };
  Range before;  ///< For every input of the region.
  Range after;   ///< For those that satisfy the clause.
};

/// The values that enter one nonlinear operator, in row-major order.
struct TightenedLayer {
  std::string tensor;  ///< The model's name for them. Empty if they are internal to the operator.
  std::string feeds;   ///< The name of the operator's output.
  std::vector<Narrowed> neurons;
  /// How many have a range on which the operator is not linear.
  std::size_t unstable_before = 0;
  std::size_t unstable_after = 0;
};

/// One clause of the property's disjunctive normal form.
struct TightenedClause {
  int number = 0;  ///< Counted from 1.
  int region = 0;  ///< Counted from 1. The clauses of one region have the same box.
  std::string text;
  bool empty = false;  ///< No input satisfies it. Then there is no margin, input or layer.
  int rounds = 0;      ///< Those begun.
  /// No input misses the clause by less. It is at most 0, and may be minus infinity.
  double margin = -std::numeric_limits<double>::infinity();
  std::vector<Narrowed> inputs;
  std::vector<TightenedLayer> layers;
};

struct TightenOptions {
  double timeout = std::numeric_limits<double>::infinity();  ///< In seconds, loading included.
  int threads = 0;                                           ///< 0 uses every core.
  int rounds = 6;          ///< The most for one clause. They end sooner once they gain nothing.
  int clause = 0;          ///< The number of the only clause to look at, or 0 for all.
  bool export_lp = false;  ///< Whether to fill in `TightenResult::lp`.
  Semantics arithmetic = Semantics::real;
  const std::atomic<bool>* interrupt = nullptr;  ///< Once true, the run ends as on a time-out.
  std::string device = "cpu";                    ///< "cpu", "cuda" or "cuda:N".
  /// Optional. Sees each clause as soon as its bounds are final.
  std::function<void(const TightenedClause&)> on_clause;
};

struct TightenResult {
  enum class Status : std::uint8_t { finished, timed_out, interrupted };
  struct Lp {
    int clause = 0;
    std::string text;  ///< In the CPLEX LP format.
  };

  /// A run that is cut short still lists every clause, with bounds that hold but are looser.
  Status status = Status::finished;
  std::vector<TightenedClause> clauses;
  /// The final relaxation of the first clause that is not empty or, failing that, of the last.
  std::optional<Lp> lp;
  double seconds = 0;
  Arithmetic arithmetic = Arithmetic::real;
};

/// Assumes each clause of a VNN-LIB property in turn, and tightens the bounds of a model's
/// inputs and neurons under it. Either file may be gzip-compressed.
///
/// Sound: every bound, and every `empty`, is a theorem about the stored weights in
/// `options.arithmetic`. Throws `Error` on bad input, and on a property of more than 10,000
/// clauses.
[[nodiscard]] TightenResult tighten(const ModelFile& model, const std::filesystem::path& property,
                                    const TightenOptions& options = {});

}  // namespace cinch
