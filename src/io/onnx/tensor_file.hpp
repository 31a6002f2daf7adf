#pragma once

#include <string>

#include "cinch/networks.hpp"

namespace cinch {

/// The bytes of an ONNX `TensorProto` of the tensor's type, or of float64 if that is `real`.
std::string serialise(const Assigned& tensor);

}  // namespace cinch
