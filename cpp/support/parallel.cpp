#include "support/parallel.hpp"

#include <future>
#include <system_error>
#include <vector>

namespace visemic {

void run_workers(int workers, const std::function<void(int)>& work) {
  Watch* const watch = Watch::current;
  std::vector<std::future<void>> others;
  try {
    for (int worker = 1; worker < workers; ++worker) {
      others.push_back(std::async(std::launch::async, [&, worker] {
        Watch::current = watch;
        work(worker);
      }));
    }
  } catch (const std::system_error&) {
    // The system allows no more threads, so those that started share the work.
  }
  work(0);
  for (auto& other : others) {
    while (watch && other.wait_for(Watch::kInterval) == std::future_status::timeout) watch->look();
    other.get();
  }
}

}  // namespace visemic
