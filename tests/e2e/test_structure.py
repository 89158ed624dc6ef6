"""Includes run one way between folders, and keep to the layers of docs/architecture.md."""

import graphlib
import re
from collections import defaultdict

from harness.paths import ROOT

# What each top folder may use of the others.
LAYERS = {
    "runtime": set(),
    "dialects": set(),
    "passes": {"dialects", "runtime"},
    "compiler": {"dialects", "passes", "runtime"},
    "emulator": set(),
    "python": set(),
}
# A folder that only holds a part of its parent's code counts as that parent.
PARTS = re.compile(r"(dialects/\w+|compiler/\w+|emulator|runtime)/.*")


def _folder(path):
    return PARTS.sub(r"\1", path.rpartition("/")[0])


def _includes():
    used = defaultdict(set)
    for top in LAYERS:
        for path in [*(ROOT / top).rglob("*.h"), *(ROOT / top).rglob("*.c*")]:
            if path.suffix in (".h", ".c", ".cpp"):
                own = _folder(path.relative_to(ROOT).as_posix())
                names = re.findall(r'^#include "([\w/]+\.h)"', path.read_text(), re.MULTILINE)
                used[own] |= {_folder(name) for name in names if (ROOT / name).exists()} - {own}
    return used


def test_no_folder_leads_back_to_itself():
    # The headers at the top of these two are their base, and the sources there list all the rest.
    used = {folder: others - {"passes", "dialects"} for folder, others in _includes().items()}
    order = list(graphlib.TopologicalSorter(used).static_order())
    assert order.index("passes/lowering") < order.index("passes/cpu/conv")


def test_each_top_folder_keeps_to_its_layer():
    for folder, others in _includes().items():
        top = folder.split("/")[0]
        assert {other.split("/")[0] for other in others} <= {top, *LAYERS[top]}, folder


def test_only_one_folder_of_passes_knows_both_targets():
    for folder, others in _includes().items():
        targets = {other.split("/")[1] for other in others if re.match("passes/(cpu|nvvm)", other)}
        if folder.startswith("passes") and folder != "passes/targets":
            assert targets <= set(folder.split("/")), folder
