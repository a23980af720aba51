// Threads live for one call only, so a forked child inherits none.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace visemic {

// Calls task(index, worker) for each index in [0, count), with worker in [0, threads). Indices are
// handed out in order as workers come free. The first exception stops the rest and is rethrown.
template <class Task>
void parallel_for(int64_t count, int threads, Task&& task) {
  std::atomic<int64_t> next = 0;
  std::exception_ptr failure;
  std::once_flag failed;
  const auto work = [&](int worker) {
    try {
      for (int64_t index = next++; index < count; index = next++) task(index, worker);
    } catch (...) {
      std::call_once(failed, [&] { failure = std::current_exception(); });
      next = count;
    }
  };
  std::vector<std::thread> others;
  for (int worker = 1; worker < std::min<int64_t>(threads, count); ++worker) {
    others.emplace_back(work, worker);
  }
  work(0);
  for (auto& other : others) other.join();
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
