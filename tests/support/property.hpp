#pragma once

#include <string>

#include "io/vnnlib.hpp"

namespace cinch {

/// Parses assertions over the given numbers of inputs and outputs, all declared on line 1.
inline Query property(int inputs, int outputs, const std::string& assertions) {
  std::string text;
  for (int i = 0; i < inputs; ++i) text += "(declare-const X_" + std::to_string(i) + " Real)";
  for (int j = 0; j < outputs; ++j) text += "(declare-const Y_" + std::to_string(j) + " Real)";
  return parse_vnnlib("test", text + "\n" + assertions).query;
}

}  // namespace cinch
