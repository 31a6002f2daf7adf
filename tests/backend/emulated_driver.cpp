// The module libcinch_emulated.so: the GPU's kernels on the host, under AddressSanitizer.
//
// Its device memory is apart from its staging memory, and both start as NaNs, so a part that fails
// to travel spoils the result.
#include <cstring>
#include <new>

#include "backend/device/block.hpp"

namespace cinch::backend {
namespace {

constexpr std::align_val_t kAlignment{64};

class EmulatedDriver final : public Driver {
 public:
  [[nodiscard]] Traits traits() const override {
    return {"an emulated GPU", std::size_t{8} << 30, 2 * std::size_t{kStreams}};
  }

  void* allocate(std::size_t bytes) override {
    return std::memset(operator new(bytes, kAlignment), 0xFF, bytes);
  }
  void release(void* memory) noexcept override { operator delete(memory, kAlignment); }
  void* allocate_staging(std::size_t bytes) override { return allocate(bytes); }
  void release_staging(void* memory) noexcept override { release(memory); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void launch(Kernel kernel, std::span<const void* const> jobs, int /*stream*/) override {
    with_job_type(kernel, [&]<class AnyJob>(std::type_identity<AnyJob>) {
      for (const void* const job : jobs) block::run_job<AnyJob>(job);
    });
  }
};

}  // namespace
}  // namespace cinch::backend

cinch::backend::Driver* cinch_open_driver(int /*ordinal*/) {
  return new cinch::backend::EmulatedDriver;
}
