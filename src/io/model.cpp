#include "io/model.hpp"

#include "cinch/error.hpp"
#include "io/file.hpp"
#include "io/nnet.hpp"
#include "io/onnx.hpp"

namespace cinch {

bool is_nnet(const std::filesystem::path& path) {
  return (path.extension() == ".gz" ? path.stem() : path).extension() == ".nnet";
}

ModelFile in_memory(ModelFile model) {
  if (model.bytes) return model;
  model.bytes = std::make_shared<const std::string>(
      is_nnet(model.path) ? read_file(model.path) : read_self_contained(model.path));
  return model;
}

Graph read_graph(const ModelFile& model, Outline* outline) {
  const std::string name = model.path.string();
  if (!is_nnet(model.path)) {
    if (model.units != Units::unspecified)
      throw Error(name + ": only a .nnet model has a choice of units");
    return read_onnx(model, outline);
  }
  const std::string text = model.bytes ? *model.bytes : read_file(model.path);
  if (model.units == Units::unspecified) {
    throw Error(name +
                ": say which units the inputs and outputs are in: --units physical applies the "
                "file's limits, means and ranges, and --units normalised leaves them out");
  }
  return parse_nnet(name, text, model.units == Units::physical, outline);
}

}  // namespace cinch
