// A reader may refuse its input with an `Error`. Any other exception is a fault, and so is a result
// that the code after it cannot use.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "cinch/error.hpp"
#include "graph/evaluate.hpp"
#include "io/file.hpp"

namespace cinch {

/// Each fuzzer defines this.
void fuzz(std::string_view bytes);

template <class Read>
void unless_refused(Read read) {
  try {
    read();
  } catch (const Error&) {  // NOLINT(*-empty-catch)
  }
}

/// For the readers that take only a path. The fuzzer's folder holds the file.
inline std::filesystem::path as_file(std::string_view bytes) {
  const std::filesystem::path path = "input." + std::to_string(getpid());
  write_file(path, bytes);
  return path;
}

/// Touches every index of the graph, unless that would take long.
inline void run_once(const Graph& graph) {
  std::size_t cost = 0;
  for (const Node& node : graph.nodes) {
    if (const auto* affine = std::get_if<Affine>(&node.operation)) {
      for (const auto& term : affine->terms) cost += term.map->cost();
    }
  }
  if (cost < 1'000'000) evaluate<double>(graph, std::vector(graph.input_size(), 0.5));
}

}  // namespace cinch

// NOLINTNEXTLINE(*-identifier-naming,*-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cinch::unless_refused([&] { cinch::fuzz({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
