#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cinch/verify.hpp"

namespace cinch {

/// Each list has a number for every input, or one for all.
struct InputBox {
  std::vector<double> lower;
  std::vector<double> upper;
};

/// A VNN-LIB file, whose conditions on outputs are ignored, or a box.
using Region = std::variant<std::filesystem::path, InputBox>;

struct Range {
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

/// An output of the network, run in its own precision on an input of the region.
struct Attained {
  double value = 0;
  std::shared_ptr<const std::vector<double>> inputs;  ///< One input may attain several ends.
};

struct OutputRange {
  Range proven;  ///< Holds in `Bounds::arithmetic`, and holds the attained values too.
  std::optional<Attained> least;
  std::optional<Attained> greatest;
  bool closed = false;  ///< Both ends are within the gap of attained values.

  // Only from `Method::interval_network`.
  std::optional<Range> merged;  ///< Proven for the merged network alone.
  /// HiGHS's bounds for the merged network, which are no proof. Infinite where it has none.
  std::optional<Range> milp;
  bool milp_optimal = false;  ///< Both of those are optima.
};

struct Bounds {
  std::vector<OutputRange> outputs;
  std::vector<std::string> interval_tensors;  ///< Those whose weights `Options::weights` widened.
  std::vector<MergedLayer> merged_layers;
  double seconds = 0;
  Arithmetic arithmetic = Arithmetic::real;
};

/// The methods are `automatic` or `branch`, which are the same here, `interval`, `crown`, `dual`
/// and `interval_network`.
struct BoundsOptions : Options {
  /// How near an attained value each proven end must come. By default, a thousandth of the
  /// output's greatest attained magnitude.
  std::optional<double> gap;

  // Only for `Method::interval_network`.
  std::filesystem::path export_lp;     ///< The MILP.
  std::filesystem::path merged_lower;  ///< The merged network, as a pair of ONNX models.
  std::filesystem::path merged_upper;

  /// Sees valid ranges as they improve, from one thread at a time.
  std::function<void(const Bounds&)> on_bounds;
};

/// Proves a range for each output of a model on a region of inputs.
///
/// The ranges are valid however the run ends. Throws `Error` on bad input or an empty region.
[[nodiscard]] Bounds bounds(const ModelFile& model, const Region& region,
                            const BoundsOptions& options = {});

}  // namespace cinch
