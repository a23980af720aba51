// How Ctrl-C reaches a kernel. Any loop that can run for a second calls check_interrupt(), which
// takes some tens of nanoseconds, and parallel_for calls it between tasks.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

#include "support/interrupt.simd.hpp"

namespace visemic {

// While one exists, check_interrupt() on its thread calls `poll` at intervals. What `poll` throws
// is then thrown by check_interrupt() on every thread that works for this one.
class Watch {
 public:
  static constexpr std::chrono::milliseconds kInterval{50};

  explicit Watch(void (*poll)()) : poll_(poll), outer_(current) { current = this; }
  Watch(const Watch&) = delete;
  ~Watch() { current = outer_; }

  // The watch that this thread works under, if any.
  static inline thread_local Watch* current = nullptr;

  // Polls, if this is the watch's own thread and the time has come.
  void look() noexcept;
  void throw_if_stopped() const;

 private:
  using Clock = std::chrono::steady_clock;

  void (*const poll_)();
  Watch* const outer_;
  const std::thread::id thread_ = std::this_thread::get_id();
  Clock::time_point next_ = Clock::now() + kInterval;
  std::exception_ptr reason_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace visemic
