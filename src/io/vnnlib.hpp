#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "query/property.hpp"

namespace cinch {

/// Reads VNN-LIB 1.0 or 2.0, in one pass. Throws `Error`, naming the file, line and cause.
Property read_vnnlib(const std::filesystem::path& path);

/// Where an `assert` starts in the text, and the sizes of the formula's lists after it.
struct Assertion {
  std::size_t start = 0;
  std::size_t bounds = 0;
  std::size_t atoms = 0;
  std::size_t choices = 0;
};

/// The same for text in memory, which messages call `name`. It can also list the assertions.
Property parse_vnnlib(std::string name, std::string_view text,
                      std::vector<Assertion>* assertions = nullptr);

}  // namespace cinch
