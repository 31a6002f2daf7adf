#include "io/onnx.hpp"

#include "fuzz.hpp"

void cinch::fuzz(std::string_view bytes) {
  ModelFile model("model.onnx");
  model.bytes = std::make_shared<const std::string>(bytes);
  run_once(read_onnx(model));
}
