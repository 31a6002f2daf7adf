#include "io/onnx.hpp"

#include <onnx/onnx_pb.h>

#include <array>
#include <cstring>
#include <limits>
#include <random>

#include "fuzz.hpp"

namespace {

/// Changes a model's meaning and keeps its encoding valid, which changing bytes seldom does.
class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  void change(onnx::GraphProto& graph) {
    switch (below(4)) {
      case 0:
        return change_one(*graph.mutable_initializer());
      case 1:
        return change_one(*graph.mutable_input());
      default:
        return change_one(*graph.mutable_node());
    }
  }

 private:
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  template <class List>
  void change_one(List& list) {
    if (list.empty()) return;
    const int at = below(list.size());
    const int how = below(8);
    if (how == 0) return list.RemoveLast();
    if (how == 1) return list.Add(typename List::value_type(list[at]));
    change(list[at]);
  }

  void change(std::int64_t& value) {
    constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
    const std::array<std::int64_t, 4> sizes{below(5), below(300), std::int64_t{1} << below(63),
                                            kMost};
    value = sizes.at(below(sizes.size()));
    if (below(4) == 0) value = -value - below(2);
  }

  void change(std::string& name) { name = "t" + std::to_string(below(8)); }

  void change(onnx::TensorProto& tensor) {
    std::string& bytes = *tensor.mutable_raw_data();
    std::int64_t value = 0;
    if (bytes.size() < sizeof(value) || below(4) == 0) return change_one(*tensor.mutable_dims());
    change(value);
    std::memcpy(&bytes[below(bytes.size() / sizeof(value)) * sizeof(value)], &value, sizeof(value));
  }

  void change(onnx::ValueInfoProto& input) {
    change_one(*input.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim());
  }

  void change(onnx::TensorShapeProto::Dimension& axis) {
    std::int64_t length = 0;
    change(length);
    axis.set_dim_value(length);
  }

  void change(onnx::AttributeProto& attribute) {
    if (attribute.has_t()) return change(*attribute.mutable_t());
    std::int64_t value = 0;
    change(value);
    attribute.set_i(value);
    attribute.set_f(static_cast<float>(value));
    change_one(*attribute.mutable_ints());
  }

  void change(onnx::NodeProto& node) {
    static const std::vector<std::string_view> kOperators = cinch::onnx_operators();
    const int part = below(4);
    if (part == 0) return node.set_op_type(std::string(kOperators[below(kOperators.size())]));
    if (part == 1) return change_one(*node.mutable_input());
    change_one(*node.mutable_attribute());
  }

  std::minstd_rand random_;
};

}  // namespace

// NOLINTBEGIN(*-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  onnx::ModelProto model;
  if (seed % 4 == 0 || !model.ParseFromArray(data, static_cast<int>(size)))
    return LLVMFuzzerMutate(data, size, most);
  Mutator(seed).change(*model.mutable_graph());
  return model.SerializeToArray(data, static_cast<int>(most)) ? model.ByteSizeLong() : size;
}
// NOLINTEND(*-identifier-naming)

void cinch::fuzz(std::string_view bytes) {
  ModelFile model("model.onnx");
  model.bytes = std::make_shared<const std::string>(bytes);
  run_once(read_onnx(model));
}
