#include "backend/tile.hpp"

#include "backend/cpu/passes.hpp"
#include "backend/device/mirror.hpp"

namespace cinch::backend {

template <class Buffers>
Tile<Buffers>::Tile(Device* device, Crew* crew)
    : device_(device),
      crew_(crew),
      mirror_(device != nullptr ? std::make_unique<Mirror<Buffers>>(*device, buffers_) : nullptr) {}

template <class Buffers>
Tile<Buffers>::~Tile() = default;

template <class Buffers>
Buffers& Tile<Buffers>::reset(const Plan& plan) {
  plan_ = &plan;
  if (mirror_) mirror_->reset(plan);
  return buffers_;
}

template <class Buffers>
void Tile<Buffers>::exchange(Parts fetched, Parts changed) const {
  mirror_->exchange(fetched, changed);
}

template <class Buffers>
void Tile<Buffers>::run(Passes passes) {
  mirror_ ? mirror_->run(passes) : run_on_cpu(*plan_, buffers_, passes, crew_);
}

template <class Buffers>
std::array<Positions, kLanes> Tile<Buffers>::room_for_positions(std::bitset<kLanes> lanes,
                                                                Index size) const {
  std::array<Positions, kLanes> room;
  if (size == 0 || lanes.none()) return room;
  // A device's allocator is too slow to ask once a lane.
  const std::size_t bytes = size * sizeof(std::uint16_t);
  const DeviceMemory shared = mirror_ ? device_->allocate_hints(lanes.count() * bytes) : nullptr;
  if (mirror_ && !shared) return room;
  for (std::size_t lane = 0, used = 0; lane < kLanes; ++lane) {
    if (!lanes[lane]) continue;
    if (mirror_) {
      room[lane] = {{shared, static_cast<std::uint16_t*>(shared.get()) + (size * used++)}, size};
    } else {
      // NOLINTNEXTLINE(*-avoid-c-arrays)
      const auto own = std::make_shared_for_overwrite<std::uint16_t[]>(size);
      room[lane] = {{own, own.get()}, size};
    }
  }
  return room;
}

template class Tile<DualBuffers<float>>;
template class Tile<DualBuffers<double>>;
template class Tile<PointBuffers<float>>;
template class Tile<PointBuffers<double>>;

}  // namespace cinch::backend
