#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "backend/device/driver.hpp"
#include "backend/program.hpp"

namespace cinch::backend {

using DeviceMemory = std::shared_ptr<void>;
class Workspace;

/// A GPU that many threads share, each with a tile of its own. It must outlive their memory.
///
/// A thread hands in a job and sleeps. All the jobs that are waiting when a stream falls free go
/// out as one launch, so batches form by themselves, whichever method asks.
class Device {
 public:
  explicit Device(std::unique_ptr<Driver> driver);

  [[nodiscard]] const std::string& name() const { return traits_.name; }
  /// How many threads it takes to keep it busy.
  [[nodiscard]] std::size_t width() const;

  /// Returns when the job is done.
  void run(Kernel kernel, const void* job);

  /// A copy of `host`, which belongs to `owner`. It is made once, and kept while the owner lasts.
  DeviceMemory weights(const IndexedMap& owner, std::span<const std::byte> host);
  /// For what the search can do without. Null once such memory has a quarter of the device.
  DeviceMemory allocate_hints(std::size_t bytes);

 private:
  friend class Workspace;
  struct Waiter;
  struct Weights {
    std::weak_ptr<const IndexedMap> owner;
    DeviceMemory memory;
  };

  /// If there is no room, it sends idle workspaces back to the host, or waits for busy ones.
  DeviceMemory allocate(std::size_t bytes, std::unique_lock<std::mutex>& lock);
  void lead(Waiter& leader);

  std::unique_ptr<Driver> driver_;
  Driver::Traits traits_;
  std::atomic<std::size_t> hint_bytes_ = 0;

  std::mutex queue_mutex_;
  std::deque<Waiter*> waiting_;
  std::vector<int> free_streams_;

  std::mutex weights_mutex_;
  std::map<const void*, Weights> weights_;

  std::mutex memory_mutex_;  ///< For every workspace's `busy_`, and an idle one's memory.
  std::condition_variable fell_idle_;
  std::vector<Workspace*> workspaces_;
};

/// One tile's memory on the device, and an image of it in staging memory.
class Workspace {
 public:
  explicit Workspace(Device& device);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// Keeps the memory on the device while it lasts.
  class Hold {
   public:
    Hold(Workspace& workspace, std::size_t bytes);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    std::byte* memory;
    std::byte* staging;
    bool blank;  ///< Whether it had to grow, and so has lost all that it held.

   private:
    Workspace& workspace_;
  };

 private:
  friend class Device;

  Device& device_;
  DeviceMemory memory_;  ///< Null while the staging memory stands in for it.
  std::shared_ptr<void> staging_;
  std::size_t bytes_ = 0;
  bool busy_ = false;
};

}  // namespace cinch::backend
