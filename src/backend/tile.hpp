// The seam between the solver and a backend: whole batched passes over one tile's buffers.
#pragma once

#include <bitset>
#include <memory>

#include "backend/buffers.hpp"

namespace cinch::backend {

class Crew;
class Device;
template <class Buffers>
class Mirror;

/// Where an ascent left one lane's positions, in the memory of whatever runs the passes.
struct Positions {
  std::shared_ptr<std::uint16_t> data;
  Index size = 0;
};

/// Buffers, and the place where passes over them run.
///
/// On a device they stay there from one pass to the next. Passes wait until the host asks for a
/// part, and only that part travels. So a reference from `read` or `write` is good for the parts
/// named, and until the next `run`.
template <class Buffers>
class Tile {
 public:
  /// With no device, passes run on the calling thread and any crew.
  explicit Tile(Device* device = nullptr, Crew* crew = nullptr);
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;
  ~Tile();

  /// Starts afresh: the caller sizes every array, and fills the tables, the rows and the sides. The
  /// plan must stay as it is until the next call, and come from the same planner as before.
  Buffers& reset(const Plan& plan);

  const Buffers& read(Parts parts) const {
    if (mirror_) exchange(parts, 0);
    return buffers_;
  }
  Buffers& write(Parts parts) {
    if (mirror_) exchange(parts, parts);
    return buffers_;
  }
  void run(Passes passes);

  /// Room for `size` positions in each lane chosen. A device that is short of memory gives none.
  [[nodiscard]] std::array<Positions, kLanes> room_for_positions(std::bitset<kLanes> lanes,
                                                                 Index size) const;

 private:
  void exchange(Parts fetched, Parts changed) const;

  const Plan* plan_ = nullptr;
  mutable Buffers buffers_;
  Device* device_;
  Crew* crew_;
  std::unique_ptr<Mirror<Buffers>> mirror_;
};

}  // namespace cinch::backend
