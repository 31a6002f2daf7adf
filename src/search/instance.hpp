#pragma once

#include <filesystem>
#include <memory>
#include <span>

#include "cinch/networks.hpp"
#include "query/join.hpp"

namespace cinch {

/// A graph, and a query whose variables are the graph's.
struct Instance : Joined {
  /// The declarations of a VNN-LIB 2.0 property, with no formula. Without them, only the graph and
  /// the query are set.
  std::shared_ptr<const Property> declared;

  /// The type of the query overrides what was asked.
  [[nodiscard]] Semantics semantics(Semantics asked) const {
    return declared && declared->precision ? Semantics::floating_point : asked;
  }
};

/// Reads the models of a property from the file `path`. Throws `Error` if one is bad or they
/// differ.
Instance attach(Property property, const std::filesystem::path& path,
                std::span<const NamedModel> models, Sharing sharing);

/// Reads a model and a VNN-LIB property of it, and bounds all the inputs.
Instance read_instance(const ModelFile& model, const std::filesystem::path& property);

/// `bound_inputs`, with the file's name in its message.
void bound_inputs(Query& query, const std::filesystem::path& property);

/// A property that says nothing but what it says about inputs, for a graph read from `model`.
Query read_region(const std::filesystem::path& property, const Graph& graph,
                  const std::filesystem::path& model);

}  // namespace cinch
