#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>

#include "backend/device/modules.hpp"

namespace cinch {

/// What CINCH_TEST_DEVICE names: cuda, or emulated for its kernels on the host. By default, cpu.
inline std::string test_device_name() {
  const char* const name = std::getenv("CINCH_TEST_DEVICE");
  return name != nullptr ? name : "cpu";
}

inline backend::Device* test_device() { return backend::open_device(test_device_name()); }

/// Small problems take far longer on a device, so it gets fewer.
inline int seeds_for_device(int seeds) {
  return test_device() != nullptr ? std::max(seeds / 30, 2) : seeds;
}

}  // namespace cinch
