#include "compiler/jit/tune/Race.h"

#include "compiler/support/Workers.h"

namespace weft {

using Clock = std::chrono::steady_clock;

namespace {
/// Stands between one call and the runtime's `launch`, which gets no context of ours.
struct Recorder {
  static void launch(weft_call *call, weft_task_fn task, const void *closure, int64_t count) {
    Recorder &own = *current;
    if (!task) {
      own.mark = static_cast<const char *>(closure);
      return;
    }
    Clock::time_point start = Clock::now();
    own.real(call, task, closure, count);
    if (const char *mark = std::exchange(own.mark, nullptr))
      own.seconds[mark] += std::chrono::duration<double>(Clock::now() - start).count();
  }

  static inline thread_local Recorder *current = nullptr;
  decltype(weft_call::launch) real = nullptr;
  const char *mark = nullptr;
  std::map<std::string, double> seconds;
};
} // namespace

using Samples = std::map<std::string, std::vector<double>>;

static Status timeCall(const detail::Compiled &graph, const std::vector<ArrayView> &inputs,
                       Samples &samples) {
  detail::Compiled::Call call;
  if (Status status = graph.bind(call, inputs); !status)
    return status;
  Recorder recorder;
  weft_run_options options{.struct_size = sizeof options, .threads = graph.recipe.options.threads};
  Result<std::vector<Array>> outputs = call.variant->run(call.inputs, options, [&](weft_call &own) {
    Recorder::current = &recorder;
    recorder.real = std::exchange(own.launch, Recorder::launch);
  });
  Recorder::current = nullptr;
  if (!outputs)
    return outputs.error();
  for (const auto &[signature, seconds] : recorder.seconds)
    samples[signature].push_back(seconds);
  return {};
}

static double medianOf(std::vector<double> &times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

Result<Laps> race(const detail::Compiled &usual, const detail::Compiled &tried,
                  const std::vector<ArrayView> &inputs) {
  constexpr int leastTurns = 7, mostTurns = 201;
  constexpr std::chrono::milliseconds leastTime(500);
  const std::function<bool()> &interrupted = usual.recipe.options.interrupted;
  Samples usualTimes, triedTimes;
  Clock::time_point end = Clock::now() + leastTime;
  for (int turn = 0; turn < leastTurns || (turn < mostTurns && Clock::now() < end); ++turn) {
    if (interrupted && interrupted())
      return interruption();
    for (auto [graph, samples] : {std::pair(&usual, &usualTimes), {&tried, &triedTimes}})
      if (Status status = timeCall(*graph, inputs, *samples); !status)
        return status.error();
  }
  Laps laps;
  for (auto &[signature, times] : usualTimes)
    if (auto other = triedTimes.find(signature); other != triedTimes.end())
      laps[signature] = {medianOf(times), medianOf(other->second)};
  return laps;
}

} // namespace weft
