#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cinch/intervals.hpp"
#include "cinch/model.hpp"
#include "graph/graph.hpp"

namespace cinch {

namespace onnx_import {
struct Model;
}

/// The real constants of an ONNX model, by name.
std::vector<WeightTensor> read_constants(const ModelFile& file);

/// An ONNX model some of whose constants are intervals: a family of networks.
///
/// The weights and biases are the stored constants of Gemm, MatMul, Conv and ConvTranspose, those
/// added to their results, and BatchNormalization's scale and bias. A pair of models may also
/// differ in any other constant.
class IntervalModel {
 public:
  /// Throws `Error` if a model is bad, if the models differ in more than their constants, or if
  /// there is no weight to widen.
  IntervalModel(const ModelFile& file, const WeightIntervals& intervals);

  /// Sound: every member's function is the graph's for some choice within its radii.
  [[nodiscard]] Graph graph() const;
  /// Those of the widened constants.
  [[nodiscard]] std::vector<std::string> names() const;

  // A member is chosen by its free weights: the widened ones that its graph holds as they are, or
  // times a constant. The others stay as near to the stored ones as their intervals allow.

  /// By free weight: the values of the model's type that it may take.
  [[nodiscard]] std::span<const Interval> choices() const { return choices_; }
  /// The allowed values that are nearest to the stored ones.
  [[nodiscard]] std::vector<double> nearest() const;
  [[nodiscard]] Graph member(std::span<const double> weights) const;
  /// The constants in which a member differs from the file.
  [[nodiscard]] std::vector<WeightTensor> changes(std::span<const double> weights) const;

 private:
  struct Widened {
    WeightTensor stored;
    std::vector<Interval> ranges;
    std::vector<double> nearest;
    bool free = false;
  };

  /// `outer` holds the interval that the user meant, and `inner` lies within it.
  void widen(const std::string& name, bool free, std::vector<Interval> outer,
             std::span<const Interval> inner);
  [[nodiscard]] std::vector<WeightTensor> tensors(std::span<const double> weights) const;

  std::filesystem::path path_;
  std::shared_ptr<const onnx_import::Model> model_;
  std::vector<Widened> widened_;
  std::vector<Interval> choices_;
};

}  // namespace cinch
