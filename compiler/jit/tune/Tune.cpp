// All convs try a schedule at once, so the number of compilations does not grow with the graph.

#include "weft/Tune.h"

#include "compiler/jit/StoredSchedules.h"
#include "compiler/jit/tune/Race.h"
#include "passes/cpu/conv/ConvChoice.h"

namespace weft {

/// A smaller gain may be noise.
static constexpr double leastGain = 1.03;

namespace {
struct Tuner {
  Result<Laps> against(const Choices &choices, int64_t trial) const {
    Recipe recipe = usual.recipe;
    recipe.schedules = schedulesFor(choices);
    recipe.schedules.trial = trial;
    auto tried = detail::Compiled::compile(std::move(recipe));
    return tried ? race(usual, **tried, inputs) : tried.error();
  }

  Result<Choices> search() const {
    Choices choices;
    std::map<std::string, double> gains;
    for (int64_t number = 1; number < ir::ConvChoice::count; ++number) {
      Result<Laps> laps = against({}, number);
      if (!laps)
        return laps.error();
      if (laps->empty())
        break;
      for (const auto &[signature, lap] : *laps)
        if (double &best = gains.try_emplace(signature, leastGain).first->second;
            lap.usual > best * lap.tried) {
          best = lap.usual / lap.tried;
          choices[signature] = number;
        }
    }
    return choices;
  }

  const detail::Compiled &usual;
  const std::vector<ArrayView> &inputs;
};
} // namespace

Result<std::vector<Tuned>> tune(const Graph &graph, const std::vector<ArrayView> &inputs,
                                const CompileOptions &options) {
  Result<StoredSchedules> stored = StoredSchedules::open(options);
  // Before the search, it shows whether the choices can be kept.
  if (Status status = stored ? stored->update({}) : stored.error(); !status)
    return status.error();
  Result<Recipe> recipe = Recipe::of(graph, options);
  if (!recipe)
    return recipe.error();
  recipe->options.cache = false;
  recipe->schedules = {.trial = 0};
  auto usual = detail::Compiled::compile(*std::move(recipe));
  if (!usual)
    return usual.error();
  if ((*usual)->declared->program().gpu_count > 0)
    return Error{"only a graph that runs on the CPU alone can be tuned"};

  Tuner tuner{**usual, inputs};
  Result<Choices> choices = tuner.search();
  // The best of several noisy times flatters its schedule, so the winners race again.
  Result<Laps> laps = choices ? tuner.against(*choices, 0) : choices.error();
  if (!laps)
    return laps.error();
  std::vector<Tuned> results;
  for (const auto &[signature, lap] : *laps) {
    int64_t &number = (*choices)[signature];
    number = lap.usual > leastGain * lap.tried ? number : 0;
    results.push_back({signature, lap.usual, number != 0 ? lap.tried : lap.usual});
  }
  if (Status status = stored->update(*choices); !status)
    return status.error();
  std::ranges::sort(results, std::greater(), &Tuned::secondsBefore);
  return results;
}

} // namespace weft
