// Networks whose weights are intervals: given by the user, or made by merging neurons.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cinch {

/// A constant of the model, row-major.
struct WeightTensor {
  std::string name;
  std::vector<std::int64_t> shape;
  std::vector<double> values;
};

/// Widens an answer to every network whose weights and biases lie in these intervals.
struct WeightIntervals {
  /// A stored weight w stands for all within `absolute + relative * |w|` of it.
  double absolute = 0;
  double relative = 0;
  /// Or: two models like the one given, which hold the ends of the intervals.
  std::filesystem::path lower;
  std::filesystem::path upper;
  /// Or: the ends for some of the model's constants. An end that is not listed is the stored value.
  std::vector<WeightTensor> lower_tensors;
  std::vector<WeightTensor> upper_tensors;

  [[nodiscard]] bool any() const {
    return absolute != 0 || relative != 0 || !lower.empty() || !upper.empty() ||
           !lower_tensors.empty() || !upper_tensors.empty();
  }
};

/// How `Method::interval_network` groups the neurons of each hidden layer.
struct Merging {
  enum class Partition : std::uint8_t {
    automatic,  ///< Random if `plain`, and otherwise by similarity.
    random,
    similar,
    file,
  };

  int groups = 0;  ///< The most in a layer. 0 is 8 or, where groups are then refined, 1.
  Partition partition = Partition::automatic;
  std::filesystem::path file;  ///< A line for each hidden layer, with a label for each neuron.
  /// The paper's method: no refinement, and no use of the original network's bounds.
  bool plain = false;
};

struct MergedLayer {
  std::size_t neurons = 0;
  std::size_t unstable = 0;  ///< Those not known to be linear on the region: all, if `plain`.
  std::size_t groups = 0;    ///< What those were merged into.
};

}  // namespace cinch
