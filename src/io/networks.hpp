#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "cinch/networks.hpp"
#include "query/property.hpp"

namespace cinch {

/// Reads a graph for each network of a VNN-LIB 2.0 property, as `join` takes them. Throws `Error`
/// if a model is bad, missing or not wanted, or differs from its declaration in a type or a shape.
std::vector<Graph> read_networks(const Property& property, const std::filesystem::path& path,
                                 std::span<const NamedModel> models);

}  // namespace cinch
