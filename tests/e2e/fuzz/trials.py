"""What a seed stands for: a graph, and a way to check it."""

import re
from dataclasses import dataclass

from fuzz import engines
from fuzz.graphs import random_case
from fuzz.slopes import assert_slopes
from gradients import checks
from gradients.graphs import differentiate
from harness.catalog import Dice

# Checks of a property, beside those against the interpreter, with their share of the graphs.
_PROPERTIES = {"covered": 2, "slopes": 2}
_THEMES = {
    "covered": {"masked": True},
    "slopes": {"doubles": True, "values": "plain", "sizes": "small"},
}


def shares():
    return {name: share for name, (_, share) in engines.available().items()} | _PROPERTIES


def _has_gradient(case):
    results = [case.values[name] for name in case.results]
    return bool(checks.varied(case.inputs) and checks.varied(results))


@dataclass(frozen=True)
class Trial:
    seed: int
    engine: str
    # Whether the graph that runs is the vjp of the one that was drawn.
    gradient: bool

    @staticmethod
    def draw(seed, engine=None):
        dice = Dice(f"trial {seed}")
        drawn = dice.pick(name for name, share in shares().items() for _ in range(share))
        engine = engine or drawn
        return Trial(seed, engine, dice.between(0, 7) == 0 and engine not in _PROPERTIES)

    def case(self):
        return random_case(self.seed, **_THEMES.get(self.engine, {}))

    def graph_and_inputs(self, case):
        if not self.gradient or not _has_gradient(case):
            return case.text, case.inputs
        results = [case.values[name] for name in case.results]
        cotangents = checks.cotangents_for(Dice(f"cotangents {self.seed}"), results)
        return differentiate(case.text), case.inputs + cotangents

    def check(self, case):
        dice = Dice(f"engine {self.seed}")
        if self.engine == "covered":
            engines.assert_covered_data_is_ignored(case, dice)
        elif self.engine == "slopes" and _has_gradient(case) and not _lacks_slopes(case):
            assert_slopes(case, dice)
        else:
            run, _ = engines.available()["fused" if self.engine == "slopes" else self.engine]
            run(*self.graph_and_inputs(case), dice)

    def __str__(self):
        return f"seed {self.seed} on {self.engine}{', differentiated' * self.gradient}"


def _lacks_slopes(case):
    """An op on integers may give f32, which is too coarse. nextafter(x, x) has the gradient 0."""
    return any(re.search(r"-> .*f32|weft.nextafter", text) for text in case.ops.values())
