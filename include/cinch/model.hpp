#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>

namespace cinch {

/// What the inputs and outputs of a `.nnet` model mean. There is no default.
enum class Units : std::uint8_t {
  unspecified,  ///< Right for ONNX, and an error for `.nnet`.
  normalised,   ///< The layers alone, as in VNN-COMP's ACAS Xu files.
  physical,     ///< With the clamping and scaling that the file's header states.
};

/// An ONNX model or, if its name ends in `.nnet` or `.nnet.gz`, a `.nnet` one.
struct ModelFile {
  std::filesystem::path path;
  Units units = Units::unspecified;
  /// If set, the model itself, uncompressed and with no external data. The path then only names it.
  std::shared_ptr<const std::string> bytes;

  ModelFile() = default;
  template <std::convertible_to<std::filesystem::path> Path>
  ModelFile(Path&& file, Units chosen = Units::unspecified)  // NOLINT(*-explicit-*)
      : path(std::forward<Path>(file)), units(chosen) {}
};

}  // namespace cinch
