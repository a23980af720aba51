#include "support/interrupt.hpp"

namespace visemic {

void Watch::look() noexcept {
  if (std::this_thread::get_id() != thread_ || stopped_ || Clock::now() < next_) return;
  try {
    poll_();
  } catch (...) {
    reason_ = std::current_exception();
    stopped_ = true;
  }
  next_ = Clock::now() + kInterval;
}

void Watch::throw_if_stopped() const {
  if (stopped_) std::rethrow_exception(reason_);
}

void check_interrupt() {
  if (Watch* const watch = Watch::current) {
    watch->look();
    watch->throw_if_stopped();
  }
}

}  // namespace visemic
