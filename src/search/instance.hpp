#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>

#include "cinch/networks.hpp"
#include "query/join.hpp"

namespace cinch {

class Program;

/// The models and the property of a question, before they are read.
struct Submission {
  Submission(std::vector<NamedModel> files, const std::filesystem::path& property);
  Submission(const ModelFile& model, const std::filesystem::path& property)
      : Submission(std::vector{NamedModel{.file = model}}, property) {}

  std::vector<NamedModel> models;
  std::filesystem::path name;      ///< The property's, for messages.
  std::function<Property()> read;  ///< By default, from the file of that name.
  // Only for one model that has been loaded.
  const Graph* graph = nullptr;
  std::function<const Program*()> general;  ///< That of `simplify(*graph)`, or null.
};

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
/// differ. `loaded` may be the graph of the only model.
Instance attach(Property property, const std::filesystem::path& path,
                std::span<const NamedModel> models, Sharing sharing, const Graph* loaded = nullptr);

/// Reads a model and a VNN-LIB property of it, and bounds all the inputs.
Instance read_instance(const Submission& submission);

/// `bound_inputs`, with the file's name in its message.
void bound_inputs(Query& query, const std::filesystem::path& property);

/// A property that says nothing but what it says about inputs, for a graph of its only model.
Query read_region(const Submission& submission, const Graph& graph);

}  // namespace cinch
