#include "Progress.h"

#include <iostream>

#include <unistd.h>

using namespace std::chrono_literals;

namespace weft::cli {

Progress::Progress(std::string model, Shown shown) : model(std::move(model)) {
  if (shown == Shown::Always || isatty(STDERR_FILENO))
    thread = std::thread([this] { show(); });
}

Progress::~Progress() {
  {
    std::lock_guard lock(mutex);
    isOver = true;
  }
  ending.notify_one();
  if (thread.joinable())
    thread.join();
}

void Progress::report(int64_t done, int64_t total) {
  std::lock_guard lock(mutex);
  percent = 100 * done / std::max<int64_t>(total, 1);
}

/// A terminal has one short line that changes and is erased at the end. A log gets a few lines.
void Progress::show() {
  const bool isTerminal = isatty(STDERR_FILENO);
  const char *erase = "\r\x1b[K";
  const auto start = std::chrono::steady_clock::now();
  bool hasShown = false;
  std::unique_lock lock(mutex);
  for (auto time = 2s; !ending.wait_until(lock, start + time, [&] { return isOver; });
       time += isTerminal ? 1s : 5s) {
    std::string state = (percent < 0 ? "" : std::to_string(percent) + "% after ") +
                        std::to_string(time.count()) + " s";
    std::cerr << (isTerminal ? erase + ("weft: compiling: " + state)
                             : "weft: compiling " + model + ": " + state + "\n");
    hasShown = true;
  }
  if (isTerminal && hasShown)
    std::cerr << erase;
}

} // namespace weft::cli
