// What the host hands to one block of a kernel.
#pragma once

#include <array>
#include <type_traits>

#include "backend/buffers.hpp"
#include "backend/device/driver.hpp"

namespace cinch::backend {

/// The unit in which a block copies, whatever the type.
struct alignas(16) Word {
  std::array<std::byte, 16> bytes;
};

/// Stretches to copy between a tile's memory on the device and its image in staging memory. The
/// block does that itself, so a launch is the only call that a batch of any size needs.
struct Transfers {
  static constexpr int kMost = 32;
  std::array<Plan::Range, kMost> words;
  int count = 0;
};

struct DeviceWeights {
  const void* weights;  ///< Null if the plan has no blocks for them.
  Index channels;       ///< The most operands that one block writes.
};

struct DevicePlan : PlanArrays<Span> {
  Span<std::array<DeviceWeights, 2>> weights;  ///< By term and direction.
};

template <class Buffers>
struct Job {
  Word* memory;
  Word* staging;
  Transfers before;
  Transfers after;
  Passes passes;
  DevicePlan plan;
  Buffers buffers;
};

/// Calls `visit(std::type_identity<Job>())` for the jobs of a kernel.
template <class Visit>
void with_job_type(Kernel kernel, Visit visit) {
  if (kernel == Kernel::dual32) visit(std::type_identity<Job<DualBuffers<float, Span>>>());
  if (kernel == Kernel::dual64) visit(std::type_identity<Job<DualBuffers<double, Span>>>());
  if (kernel == Kernel::points32) visit(std::type_identity<Job<PointBuffers<float, Span>>>());
  if (kernel == Kernel::points64) visit(std::type_identity<Job<PointBuffers<double, Span>>>());
}

}  // namespace cinch::backend
