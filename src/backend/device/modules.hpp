// Backends other than the processor's are modules, loaded only when one is asked for.
#pragma once

#include <memory>
#include <string_view>

namespace cinch::backend {

class Device;
class Driver;

/// For "NAME" or "NAME:N": opens device N through libcinch_NAME.so, which lies beside the engine or
/// in ../lib from there. Throws `Error`.
std::unique_ptr<Driver> load_driver(std::string_view name);

/// Null for "cpu". Any other device stays open until the process ends, as opening one is slow.
Device* open_device(std::string_view name);

}  // namespace cinch::backend
