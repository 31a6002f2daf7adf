#include "bound/runtime.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_group.h>

#include <algorithm>

#include "backend/device/device.hpp"

namespace cinch {

int threads_for(int threads, const backend::Device* device) {
  const int cores = tbb::info::default_concurrency();
  if (device == nullptr) return threads > 0 ? threads : cores;
  // TBB starts no more threads than there are cores, unless it is told to for the whole process.
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                         std::max<std::size_t>(backend::kMostJobs, cores));
  return threads > 0 ? threads : static_cast<int>(device->width());
}

void Runtime::in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  const bool outermost = loops_++ == 0 && !share_;
  tasks_ += count - 1;
  const auto run_all = [&] {
    const auto run = [&](std::size_t i) {
      task(i);
      --tasks_;
    };
    tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner());
  };
  // While it waits, the caller may help with these tasks' own loops, but must not start on some
  // longer task from further out.
  arena_.execute([&] { outermost ? run_all() : tbb::this_task_arena::isolate(run_all); });
  ++tasks_;
  --loops_;
}

Index Runtime::idle_threads() const {
  const std::size_t each = threads() / std::max<std::size_t>(tasks_, 1);
  return each > 1 ? static_cast<Index>(each - 1) : 0;
}

void Runtime::enlist(Index helpers, const std::function<void(Index)>& member) {
  // The caller is in the middle of a tile, so it must not take up another while it waits.
  arena_.execute([&] {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (Index helper = 1; helper <= helpers; ++helper)
        group.run([&, helper] { member(helper); });
      group.run_and_wait([&] { member(0); });
    });
  });
}

}  // namespace cinch
