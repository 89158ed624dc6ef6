// Shows on standard error that a long compile is going on.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace weft::cli {

/// Prints nothing in its first two seconds.
class Progress {
public:
  enum class Shown { OnTerminal, Always };

  Progress(std::string model, Shown shown);
  Progress(const Progress &) = delete;
  ~Progress();

  void report(int64_t done, int64_t total);

private:
  void show();

  std::string model;
  std::mutex mutex;
  std::condition_variable ending;
  bool isOver = false;
  /// Negative until the first report.
  int64_t percent = -1;
  std::thread thread;
};

} // namespace weft::cli
