// The two halves of `read_onnx`, for those who change a model in between.
#pragma once

#include <filesystem>

#include "cinch/model.hpp"
#include "io/onnx/model.hpp"
#include "io/outline.hpp"

namespace cinch::onnx_import {

Model read_model(const ModelFile& file, const Wanted& wanted = {});

/// The path is for messages.
Graph import_model(Model model, const std::filesystem::path& path, Outline* outline = nullptr);

}  // namespace cinch::onnx_import
