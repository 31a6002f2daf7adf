// The module libcinch_cuda.so: the kernels, and the calls into CUDA's runtime.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>

#include "backend/device/block.hpp"
#include "cinch/error.hpp"

namespace cinch::backend {
namespace {

struct Batch {
  const void* jobs[kMostJobs];
};

/// Two blocks on a multiprocessor leave each thread 128 registers.
template <class AnyJob>
__global__ void __launch_bounds__(block::kThreads, 2)
    run_jobs(const __grid_constant__ Batch batch) {
  block::run_job<AnyJob>(batch.jobs[blockIdx.x]);
}

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(int ordinal) : ordinal_(ordinal) {
    int count = 0;
    check(cudaGetDeviceCount(&count), "counting devices");
    if (ordinal >= count) fail("there are only " + std::to_string(count) + " devices");
    select();
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "reading the device's properties");
    if (!properties.unifiedAddressing || !properties.memoryPoolsSupported)
      fail("the device lacks unified addressing or memory pools");
    // This fails if the module has no code that the device can run.
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
              &blocks, run_jobs<Job<DualBuffers<float, Span>>>, block::kThreads, 0),
          "loading the kernels");
    traits_.name = properties.name;
    traits_.resident_tiles = static_cast<std::size_t>(blocks) * properties.multiProcessorCount;
    std::size_t total = 0;
    check(cudaMemGetInfo(&traits_.free_bytes, &total), "measuring free memory");

    // A pool of our own, which keeps what is released, and leaves other libraries' pools alone.
    cudaMemPoolProps pool{};
    pool.allocType = cudaMemAllocationTypePinned;
    pool.location = {cudaMemLocationTypeDevice, ordinal};
    check(cudaMemPoolCreate(&pool_, &pool), "making a memory pool");
    std::uint64_t everything = std::numeric_limits<std::uint64_t>::max();
    check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &everything),
          "setting up the memory pool");
    for (cudaStream_t& stream : streams_)
      check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a stream");
    open_ = true;
  }

  ~CudaDriver() override {
    for (cudaStream_t stream : streams_) cudaStreamDestroy(stream);
    cudaMemPoolDestroy(pool_);
  }

  [[nodiscard]] Traits traits() const override { return traits_; }

  void* allocate(std::size_t bytes) override {
    select();
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, memory_stream());
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(status, "allocating memory");
    check(cudaStreamSynchronize(memory_stream()), "allocating memory");
    return memory;
  }
  // Kernels have finished with memory before it is released. An error here is one that the device
  // keeps, so the next launch reports it.
  void release(void* memory) noexcept override {
    cudaSetDevice(ordinal_);
    cudaFreeAsync(memory, memory_stream());
  }

  void* allocate_staging(std::size_t bytes) override {
    select();
    void* memory = nullptr;
    check(cudaHostAlloc(&memory, bytes, cudaHostAllocMapped | cudaHostAllocPortable),
          "allocating pinned memory");
    return memory;
  }
  void release_staging(void* memory) noexcept override {
    cudaSetDevice(ordinal_);
    cudaFreeHost(memory);
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    select();
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, memory_stream()), "copying");
    check(cudaStreamSynchronize(memory_stream()), "copying");
  }

  void launch(Kernel kernel, std::span<const void* const> jobs, int stream) override {
    select();
    Batch batch{};
    std::ranges::copy(jobs, batch.jobs);
    void* arguments[] = {&batch};
    with_job_type(kernel, [&]<class AnyJob>(std::type_identity<AnyJob>) {
      check(cudaLaunchKernel(run_jobs<AnyJob>, dim3(static_cast<unsigned>(jobs.size())),
                             dim3(block::kThreads), arguments, 0, streams_[stream]),
            "launching a kernel");
    });
    check(cudaStreamSynchronize(streams_[stream]), "running a kernel");
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error((open_ ? "the GPU failed: " : "no usable GPU: ") + cause);
  }
  void check(cudaError_t status, const char* doing) const {
    if (status != cudaSuccess) fail(std::string(cudaGetErrorString(status)) + ", while " + doing);
  }
  /// Each thread has a current device of its own.
  void select() const { check(cudaSetDevice(ordinal_), "selecting the device"); }
  [[nodiscard]] cudaStream_t memory_stream() const { return streams_.back(); }

  int ordinal_;
  bool open_ = false;
  Traits traits_;
  cudaMemPool_t pool_ = nullptr;
  std::array<cudaStream_t, kStreams + 1> streams_{};
};

}  // namespace
}  // namespace cinch::backend

cinch::backend::Driver* cinch_open_driver(int ordinal) {
  return new cinch::backend::CudaDriver(ordinal);
}
