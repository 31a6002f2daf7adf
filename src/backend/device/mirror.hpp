// Trusted: keeps a tile's buffers on a device in step with those of the host.
#pragma once

#include <vector>

#include "backend/device/device.hpp"
#include "backend/device/job.hpp"

namespace cinch::backend {

/// The device's side of a `Tile`, which states the contract.
template <class Buffers>
class Mirror {
 public:
  Mirror(Device& device, Buffers& buffers)
      : device_(device), buffers_(buffers), workspace_(device) {}

  void reset(const Plan& plan);
  void run(Passes passes);
  /// Finishes the passes, and brings the host's copy of some parts up to date. The host is about to
  /// write to the `changed` ones.
  void exchange(Parts fetched, Parts changed);

 private:
  void find_weights();
  void submit(Parts fetched);

  Device& device_;
  Buffers& buffers_;
  Workspace workspace_;
  const Plan* plan_ = nullptr;
  std::uint64_t plan_version_ = 0;
  std::vector<std::array<DeviceWeights, 2>> weights_;
  std::vector<DeviceMemory> held_weights_;
  Passes pending_ = 0;
  Parts newer_on_host_ = 0;
  Parts newer_on_device_ = 0;
};

}  // namespace cinch::backend
