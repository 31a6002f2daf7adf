#include "backend/device/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "cinch/error.hpp"

namespace cinch::backend {

struct Device::Waiter {
  Kernel kernel;
  const void* job;
  std::condition_variable wake;
  int stream = -1;  ///< Set if it is to lead the next launch.
  bool done = false;
  std::exception_ptr error;
};

Device::Device(std::unique_ptr<Driver> driver)
    : driver_(std::move(driver)), traits_(driver_->traits()) {
  for (int stream = 0; stream < kStreams; ++stream) free_streams_.push_back(stream);
}

std::size_t Device::width() const {
  constexpr std::size_t kBytesPerTile = std::size_t{32} << 20;  // Ample for 100,000 neurons.
  return std::clamp<std::size_t>(
      std::min(traits_.resident_tiles, traits_.free_bytes / kBytesPerTile), 1, kMostJobs);
}

void Device::run(Kernel kernel, const void* job) {
  Waiter waiter{kernel, job};
  std::unique_lock lock(queue_mutex_);
  if (free_streams_.empty()) {
    waiting_.push_back(&waiter);
    waiter.wake.wait(lock, [&] { return waiter.done || waiter.stream >= 0; });
  } else {
    waiter.stream = free_streams_.back();
    free_streams_.pop_back();
  }
  lock.unlock();
  if (waiter.stream >= 0) lead(waiter);
  if (waiter.error) std::rethrow_exception(waiter.error);
}

void Device::lead(Waiter& leader) {
  std::array<Waiter*, kMostJobs> batch{&leader};
  std::array<const void*, kMostJobs> jobs{leader.job};
  std::size_t count = 1;
  std::unique_lock lock(queue_mutex_);
  std::erase_if(waiting_, [&](Waiter* waiter) {
    if (waiter->kernel != leader.kernel || count == kMostJobs) return false;
    batch[count] = waiter;
    jobs[count++] = waiter->job;
    return true;
  });
  lock.unlock();

  std::exception_ptr error;
  try {
    driver_->launch(leader.kernel, std::span(jobs).first(count), leader.stream);
  } catch (...) {
    error = std::current_exception();
  }

  lock.lock();
  if (waiting_.empty()) {
    free_streams_.push_back(leader.stream);
  } else {
    waiting_.front()->stream = leader.stream;
    waiting_.front()->wake.notify_one();
    waiting_.pop_front();
  }
  for (Waiter* const waiter : std::span(batch).first(count)) {
    waiter->error = error;
    waiter->done = true;
    waiter->wake.notify_one();
  }
}

DeviceMemory Device::allocate(std::size_t bytes, std::unique_lock<std::mutex>& lock) {
  for (;;) {
    if (void* const memory = driver_->allocate(bytes))
      return {memory, [this](void* spent) { driver_->release(spent); }};
    const auto idle = std::ranges::find_if(
        workspaces_, [](const Workspace* other) { return !other->busy_ && other->memory_; });
    if (idle != workspaces_.end()) {
      Workspace& victim = **idle;
      driver_->copy(victim.staging_.get(), victim.memory_.get(), victim.bytes_);
      victim.memory_ = nullptr;
    } else if (std::ranges::any_of(workspaces_, &Workspace::busy_)) {
      fell_idle_.wait(lock);
    } else {
      throw Error(fmt::format("{} has no room for {} MB more, even with one tile at a time", name(),
                              (bytes >> 20) + 1));
    }
  }
}

DeviceMemory Device::weights(const IndexedMap& owner, std::span<const std::byte> host) {
  const std::scoped_lock guard(weights_mutex_);
  // The address may once have belonged to another map.
  const auto known = weights_.find(host.data());
  if (known != weights_.end() && !known->second.owner.expired()) return known->second.memory;
  std::erase_if(weights_, [](const auto& entry) { return entry.second.owner.expired(); });
  std::unique_lock lock(memory_mutex_);
  DeviceMemory memory = allocate(host.size(), lock);
  lock.unlock();
  driver_->copy(memory.get(), host.data(), host.size());
  weights_[host.data()] = {owner.weak_from_this(), memory};
  return memory;
}

DeviceMemory Device::allocate_hints(std::size_t bytes) {
  void* const memory =
      hint_bytes_ + bytes <= traits_.free_bytes / 4 ? driver_->allocate(bytes) : nullptr;
  if (memory == nullptr) return nullptr;
  hint_bytes_ += bytes;
  return {memory, [this, bytes](void* spent) {
            driver_->release(spent);
            hint_bytes_ -= bytes;
          }};
}

Workspace::Workspace(Device& device) : device_(device) {
  const std::scoped_lock lock(device_.memory_mutex_);
  device_.workspaces_.push_back(this);
}

Workspace::~Workspace() {
  const std::scoped_lock lock(device_.memory_mutex_);
  std::erase(device_.workspaces_, this);
  memory_ = nullptr;
}

Workspace::Hold::Hold(Workspace& workspace, std::size_t bytes)
    : blank(bytes > workspace.bytes_), workspace_(workspace) {
  Device& device = workspace.device_;
  Driver& driver = *device.driver_;
  std::shared_ptr<void> grown;
  const std::size_t room = bytes + (bytes / 2);  // Staging memory is slow to come by.
  if (blank)
    grown = {driver.allocate_staging(room), [&driver](void* old) { driver.release_staging(old); }};
  std::unique_lock lock(device.memory_mutex_);
  if (blank) {
    workspace.memory_ = nullptr;
    workspace.staging_.swap(grown);
    workspace.bytes_ = room;
  }
  if (!workspace.memory_) {
    DeviceMemory fresh = device.allocate(workspace.bytes_, lock);
    if (!blank) driver.copy(fresh.get(), workspace.staging_.get(), workspace.bytes_);
    workspace.memory_ = std::move(fresh);
  }
  workspace.busy_ = true;
  memory = static_cast<std::byte*>(workspace.memory_.get());
  staging = static_cast<std::byte*>(workspace.staging_.get());
}

Workspace::Hold::~Hold() {
  const std::scoped_lock lock(workspace_.device_.memory_mutex_);
  workspace_.busy_ = false;
  workspace_.device_.fell_idle_.notify_all();
}

}  // namespace cinch::backend
