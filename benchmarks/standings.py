"""What a race on any device needs: checked results, timings, and their table.

The GPU bundle takes this file along, so it imports nothing but PyTorch.
"""

import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

# One whole call, as a user makes it. It returns an array or a tensor, or several.
Call = Callable[[], Any]

WEFT = "weft"
DASH = "-"
# Of the largest result. One ulp of a coordinate near 2,000 moves a sample of noise by about 1e-4.
TOLERANCE = 1e-3


class WrongResult(Exception):
    pass


def as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


def check_tensors(
    results: Sequence[torch.Tensor], wanted: Sequence[torch.Tensor], tolerance: float = TOLERANCE
) -> None:
    if len(results) != len(wanted):
        raise WrongResult(f"expected {len(wanted)} results, got {len(results)}")
    for actual, expected in zip(results, wanted, strict=True):
        kinds = [f"{x.dtype}{list(x.shape)}" for x in (expected, actual)]
        if kinds[0] != kinds[1]:
            raise WrongResult("expected {}, got {}".format(*kinds))
        # Where a slice has too few valid elements, a hand-written mask gives NaN or an infinity.
        defined = expected.isfinite()
        error = (actual - expected).where(defined, 0).abs().max().item()
        largest = expected.where(defined, 0).abs().max().item()
        allowed = tolerance * largest if expected.is_floating_point() else 0
        if not error <= allowed:
            raise WrongResult(f"differs from eager by {error:.3g}, where {allowed:.3g} is allowed")


def reason(error: Exception) -> str:
    text = re.sub(r"\s+", " ", str(error)).strip()
    return f"{type(error).__name__}: {text[:400]}"


def admit(
    peers: Mapping[str, Callable[[], Call]], check: Callable[[Any], None]
) -> tuple[dict[str, Call], dict[str, str]]:
    """Prepares each peer. Gives the calls whose results pass, and why the others are left out."""
    calls, absent = {}, {}
    for name, prepare in peers.items():
        try:
            call = prepare()
            check(call())
            calls[name] = call
        except Exception as error:  # Each peer has its own ways to fail, and none ends the race.
            absent[name] = reason(error)
    return calls, absent


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    median: float
    lower_quartile: float
    upper_quartile: float
    calls: int

    @classmethod
    def of(cls, samples: Sequence[float]) -> "Timing":
        lower, median, upper = statistics.quantiles(samples, method="inclusive")
        return cls(median, lower, upper, len(samples))

    @property
    def spread(self) -> float:
        return (self.upper_quartile - self.lower_quartile) / self.median


@dataclass(frozen=True)
class Standings:
    timings: dict[str, Timing]
    # Why each peer without a timing could not run.
    absent: dict[str, str]
    moved_bytes: int
    flops: int

    @property
    def fastest_peer(self) -> str | None:
        peers = [name for name in self.timings if name != WEFT]
        return min(peers, key=lambda name: self.timings[name].median, default=None)

    @property
    def ratio(self) -> float | None:
        peer = self.fastest_peer
        return self.timings[peer].median / self.timings[WEFT].median if peer else None

    def cells(self, peers: Sequence[str]) -> list[str]:
        """Weft's time, each peer's, and the ratio."""
        timings = [self.timings.get(name) for name in [WEFT, *peers]]
        times = [f"{milliseconds(t.median)} ±{t.spread / 2:.0%}" if t else DASH for t in timings]
        return [*times, DASH if self.ratio is None else f"{self.ratio:.2f}"]


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.3g}" if seconds < 0.1 else f"{1e3 * seconds:.0f}"


def markdown_table(header: list[str], rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    table = [header, ["-" * width for width in widths], *rows]
    return [f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in table]
