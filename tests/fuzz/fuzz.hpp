// A reader may refuse its input with an `Error`. Any other exception is a fault, and so is a result
// that the code after it cannot use.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "cinch/error.hpp"
#include "graph/evaluate.hpp"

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

/// A file in memory, for the readers that take only a path.
inline std::filesystem::path as_file(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) < 0) std::abort();
  return "/proc/self/fd/" + std::to_string(kFile);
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
