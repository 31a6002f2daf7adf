// All that the engine asks of a GPU. A module that is loaded on demand implements it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace cinch::backend {

/// There is a kernel for each kind of job in job.hpp.
enum class Kernel : std::uint8_t { dual32, dual64, points32, points64 };

inline constexpr int kStreams = 4;
/// In one launch. Their addresses must fit among a kernel's parameters.
inline constexpr std::size_t kMostJobs = 256;

/// Any thread may call any method. A call that fails throws `Error`.
class Driver {
 public:
  struct Traits {
    std::string name;
    std::size_t free_bytes = 0;
    std::size_t resident_tiles = 0;  ///< How many it works on at once.
  };

  virtual ~Driver() = default;

  [[nodiscard]] virtual Traits traits() const = 0;

  /// Memory that only kernels may touch, aligned to 64 bytes. Null if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  /// Host memory that kernels can reach too, aligned likewise.
  virtual void* allocate_staging(std::size_t bytes) = 0;
  virtual void release_staging(void* memory) noexcept = 0;

  /// In any direction. It returns when the copy is done.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Runs one block for each job, which lies in staging memory, and waits for them. Calls that
  /// overlap name different streams.
  virtual void launch(Kernel kernel, std::span<const void* const> jobs, int stream) = 0;
};

}  // namespace cinch::backend

/// A module's one export. The caller owns the result.
extern "C" [[gnu::visibility("default")]] cinch::backend::Driver* cinch_open_driver(int ordinal);
