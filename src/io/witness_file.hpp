#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "query/property.hpp"

namespace cinch {

/// A counterexample as a result file states it, each value as the nearest double.
struct StatedWitness {
  std::vector<double> inputs;
  std::vector<std::optional<double>> outputs;  ///< A file need not state them.
};

/// Reads a VNN-COMP result file for VNN-LIB 1.0: `sat`, then pairs such as `(X_0 0.5)` in any
/// order. Throws `Error` if it holds another verdict, misses an input or names an unknown variable.
StatedWitness read_witness(const std::filesystem::path& path, Index inputs, Index outputs);

/// The same for VNN-LIB 2.0: `sat`, then each declared tensor's name, type, shape and values.
StatedWitness read_assignment(const std::filesystem::path& path, const Property& property);

}  // namespace cinch
