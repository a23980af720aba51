// Threads live for one call only, so a forked child inherits none.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <vector>

#include "support/interrupt.hpp"

namespace visemic {

// The size of a task that fills fresh memory, so that threads seldom wait for the same new page.
constexpr int64_t kValuesPerTask = 1 << 20;

// Calls work(0) here, and work(1), work(2)... on as many new threads as can be had.
void run_workers(int workers, const std::function<void(int)>& work);

// Calls task(index, worker) for each index in [0, count), with worker in [0, threads). Indices are
// handed out in order as workers come free. The first exception stops the rest and is rethrown.
template <class Task>
void parallel_for(int64_t count, int threads, Task&& task) {
  std::atomic<int64_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  run_workers(static_cast<int>(std::min<int64_t>(threads, count)), [&](int worker) {
    try {
      for (int64_t index = next++; index < count; index = next++) {
        check_interrupt();
        task(index, worker);
      }
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      next = count;
    }
  });
  // A worker may have finished without seeing an interrupt that this thread took while it waited.
  check_interrupt();
  if (failure) std::rethrow_exception(failure);
}

// Calls task(begin, end) on consecutive ranges of at most `grain` indices that cover [0, count).
template <class Task>
void parallel_ranges(int64_t count, int64_t grain, int threads, Task&& task) {
  parallel_for((count + grain - 1) / grain, threads, [&](int64_t range, int) {
    task(range * grain, std::min(count, (range + 1) * grain));
  });
}

}  // namespace visemic
