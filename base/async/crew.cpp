#include "base/async/crew.hpp"

#include <algorithm>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <atomic>
#include <latch>
#include <memory>

#include "base/error.hpp"

namespace roster {

void Crew::hire(std::size_t helpers) {
  if (helpers_ > 0 || helpers == 0) return;
  try {
    pool_ = new asio::thread_pool(helpers);
  } catch (const std::system_error& error) {
    fail("cannot start a thread: {}", error.code().message());
  }
  helpers_ = helpers;
}

void Crew::share(std::size_t count, const std::function<void(std::size_t)>& work) {
  struct Task {
    std::latch unfinished;
    std::atomic<std::size_t> next = 0;
  };
  // Shared, so that we need not wait for a helper that wakes too late to find any work.
  const std::shared_ptr<Task> task(new Task{std::latch(static_cast<std::ptrdiff_t>(count))});
  const auto take_part = [task, count, &work] {
    for (std::size_t index = 0; (index = task->next++) < count; task->unfinished.count_down()) {
      work(index);
    }
  };
  for (std::size_t taker = 1; taker < std::min(count, helpers_ + 1); ++taker) {
    asio::post(*pool_, take_part);
  }
  take_part();
  task->unfinished.wait();
}

}  // namespace roster
