// A model that is read once and asked many questions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "cinch/bounds.hpp"
#include "cinch/condition.hpp"
#include "cinch/networks.hpp"
#include "cinch/tighten.hpp"

namespace cinch {

/// Immutable, cheap to copy, and safe to use from several threads at once.
class LoadedModel {
 public:
  struct Tensor {
    std::string name;
    std::vector<std::int64_t> shape;
  };
  struct State;

  /// Throws `Error` if the model is malformed or unsupported.
  explicit LoadedModel(ModelFile file);

  /// Its `bytes` are set, so another process can load it with no file.
  [[nodiscard]] const ModelFile& file() const;
  [[nodiscard]] std::vector<Tensor> inputs() const;
  [[nodiscard]] std::vector<Tensor> outputs() const;
  /// `float32` or `float64`.
  [[nodiscard]] Arithmetic precision() const;
  /// The real constants of an ONNX model.
  [[nodiscard]] std::vector<WeightTensor> weights() const;
  /// The outputs in the model's own precision. Throws `Error` if the count of inputs is wrong.
  [[nodiscard]] std::vector<double> run(std::span<const double> inputs) const;

  [[nodiscard]] const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

/// One model, or the files of the networks that a VNN-LIB 2.0 query declares.
using Models = std::variant<LoadedModel, std::vector<NamedModel>>;

// These are the functions of the same names that take files.
[[nodiscard]] Answer verify(const Models& models, const Specification& property,
                            const Options& options = {});
[[nodiscard]] Bounds bounds(const LoadedModel& model, const Specification& region,
                            const BoundsOptions& options = {});
[[nodiscard]] TightenResult tighten(const LoadedModel& model, const Specification& property,
                                    const TightenOptions& options = {});

/// `unsat` means that every input which meets the assumption also meets the claim.
[[nodiscard]] inline Answer prove(const LoadedModel& model, const Condition& assumption,
                                  const Condition& claim, const Options& options = {}) {
  return verify(model, assumption && !claim, options);
}

/// Up to `count` more `sat` results, whose inputs differ from the first and from each other's.
/// The search is quick and not complete, so there may be others when it returns fewer.
[[nodiscard]] std::vector<Answer> more_witnesses(const Models& models,
                                                 const Specification& property,
                                                 std::span<const double> first, std::size_t count,
                                                 const Options& options = {});

}  // namespace cinch
