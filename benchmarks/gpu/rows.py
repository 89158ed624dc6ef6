"""The workloads at sizes that fill an H100, and what is asked of each there."""

from dataclasses import dataclass

import torch

from benchmarks.standings import TOLERANCE, WEFT, Standings
from benchmarks.workloads import WORKLOADS, Problem

# Each moves about 1 GB, twenty times the L2 cache, or takes 60 GFLOP and more.
BATCHES = {
    "warp_1080p": {"n": 16},
    "warp_features": {"n": 128},
    "warp_bicubic": {"n": 32},
    "warp_volume": {"n": 8},
    "spatial_transformer": {"n": 1024},
    "deformable_attention": {"heads": 256},
    "warp_backward": {"n": 128},
    "pool_grad_2x2": {"n": 128},
    "pool_grad_3x3": {"n": 128},
    "pool_grad_3x3_nhwc": {"n": 128},
    "conv_input_grad": {"n": 32},
    "conv_filter_grad": {"n": 32},
    "pad_conv_3x3": {"n": 32},
    "pad_conv_9x9_in": {"n": 16},
    "pad_conv_9x9_out": {"n": 16},
    "resize_pad_conv": {"n": 16},
    "masked_var": {"rows": 49_152},
    "masked_chain": {"rows": 32_768},
    "masked_ragged": {"rows": 131_072},
    "masked_softmax": {"n": 2048},
    "to_image": {"n": 1024},
}
BANDWIDTH_SHARE = 0.7
RATIO = 2


@dataclass(frozen=True)
class Row:
    workload: str
    # "f32", "tf32" or "f16".
    precision: str

    @property
    def name(self) -> str:
        return f"{self.workload}-{self.precision}"

    @property
    def options(self) -> list[str]:
        """For `weft compile`."""
        return ["--tf32"] if self.precision == "tf32" else []

    @property
    def tolerance(self) -> float:
        """Two engines' roundings to 11 bits may each be off by 5e-4, and in several places."""
        return TOLERANCE if self.precision == "f32" else 5 * TOLERANCE

    def sizes(self, small: bool) -> dict[str, int]:
        workload = WORKLOADS[self.workload]
        return workload.small_sizes if small else workload.sizes | BATCHES[self.workload]

    def problem(self, device: str, small: bool = False) -> Problem:
        """On the device "meta" it takes no memory, and still gives its graph."""
        previous = torch.get_default_dtype()
        torch.set_default_dtype(torch.float16 if self.precision == "f16" else torch.float32)
        try:
            with torch.device(device):
                return WORKLOADS[self.workload].problem(**self.sizes(small))
        finally:
            torch.set_default_dtype(previous)

    @property
    def target(self) -> str | None:
        if "conv" in self.workload:
            return "1x cuDNN" if self.precision == "f16" and "pad" in self.workload else None
        return None if self.workload == "to_image" else f"{BANDWIDTH_SHARE:.0%} or {RATIO}x"

    def meets_target(self, standings: Standings, bandwidth_share: float) -> bool | None:
        """None if it has none, or if only a peer that did not run could decide."""
        if self.target is None:
            return None
        if "conv" in self.workload:
            cudnn = standings.timings.get("cudnn")
            return standings.timings[WEFT].median <= cudnn.median if cudnn else None
        if bandwidth_share >= BANDWIDTH_SHARE:
            return True
        if standings.ratio is not None and standings.ratio < RATIO:
            return False
        return True if {"eager", "inductor"} <= set(standings.timings) else None


ROWS = {
    row.name: row
    for name in WORKLOADS
    for row in [Row(name, kind) for kind in (["f16", "tf32", "f32"] if "conv" in name else ["f32"])]
}
