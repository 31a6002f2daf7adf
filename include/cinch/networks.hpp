// VNN-LIB 2.0 queries, which name their networks and their tensors.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "cinch/verify.hpp"

namespace cinch {

/// The file of a network that a query declares. A query's only network needs no name.
struct NamedModel {
  std::string network;
  ModelFile file;
};

/// The value of a tensor that a query declares, row-major.
struct Assigned {
  std::string name;
  std::string type;  ///< As declared, such as `real` or `float32`.
  std::vector<std::int64_t> shape;
  std::vector<double> values;
};

/// The inputs of its points are all the declared inputs, in order. Their outputs are the other
/// declared tensors, hidden ones included.
struct Answer : Result {
  /// The witness, tensor by tensor. Empty unless a VNN-LIB 2.0 query is `sat`.
  std::vector<Assigned> assignment;
};

/// Like `verify`, with one model for each network that is not declared `equal-to` another.
///
/// A query typed `float32` or `float64` is about floating point, whatever `options.arithmetic` is.
[[nodiscard]] Answer verify_networks(const std::vector<NamedModel>& models,
                                     const std::filesystem::path& property,
                                     const Options& options = {});

}  // namespace cinch
