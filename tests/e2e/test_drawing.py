"""`weft explain -o FILE.svg` draws what `weft explain` says."""

import itertools
import re
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pytest

from command_line import PAD_CONV, SUM_AND_DIFFERENCE, CommandLine


@dataclass
class Figure:
    kind: str
    lines: list[str]
    corner: np.ndarray
    size: np.ndarray

    def covers(self, points, margin):
        inside = (points > self.corner - margin) & (points < self.corner + self.size + margin)
        return inside.all(axis=-1).any()


def points_along(path):
    points = []
    for command in re.split("[MLC]", path)[1:]:
        controls = np.array(command.split(), float).reshape(-1, 2)
        controls = np.vstack([points[-1] if points else controls[0], controls])
        for t in np.linspace(0, 1, 20):
            curve = controls
            while len(curve) > 1:
                curve = (1 - t) * curve[:-1] + t * curve[1:]
            points.append(curve[0])
    return np.array(points)


class Picture:
    def __init__(self, weft, *arguments):
        assert weft.succeeds("explain", *arguments, "-o", "graph.svg") == ""
        root = ElementTree.parse(weft.folder / "graph.svg").getroot()
        self.size = np.array([root.get("width"), root.get("height")], float)
        self.edges = [points_along(path.get("d")) for path in root.findall("{*}path")]
        self.figures = []
        for group in root.findall("{*}g"):
            box = [float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height")]
            lines = [text.text for text in group.findall("{*}text")]
            self.figures.append(Figure(group.get("class"), lines, *np.reshape(box, (2, 2))))

    def texts(self, kind):
        return [figure.lines for figure in self.figures if figure.kind == kind]

    def arrows(self):
        """For each: the last line of its writer, its label, and the last line of its reader."""

        def at(point):
            (figure,) = [figure for figure in self.figures if figure.covers(point, 7)]
            return figure

        ends = [(at(edge[0]), at(edge[-1])) for edge in self.edges]
        return {
            (writer.lines[-1], label.lines[0], reader.lines[-1])
            for (writer, label), (source, reader) in itertools.product(ends, ends)
            if label is source and label.kind == "tensor"
        }


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("blur.mlir", PAD_CONV)
    return weft


def test_a_kernel_holds_the_ops_that_it_fuses(weft):
    picture = Picture(weft, "blur.mlir")
    assert picture.texts("kernel") == [["kernel 1", "pad, conv"]]
    assert picture.texts("set-up") == [["set-up 1", "pack the filter of conv"]]
    assert picture.arrows() > {
        ("x", "f32[1, 2, 9, 11]", "pad, conv"),
        ("pad, conv", "f32[1, 3, 9, 11]", "y"),
    }


def test_inputs_supply_the_sizes(weft):
    weft.write("pair.mlir", SUM_AND_DIFFERENCE)
    weft.write("a.npy", np.ones((2, 5), "f"))
    ends = [*itertools.product("ab", ["add", "sub"]), ("add", "sum"), ("sub", "difference")]
    for files, label in ([], "f32[2, ?]"), (["-i", "a.npy"] * 2, "f32[2, 5]"):
        assert Picture(weft, "pair.mlir", *files).arrows() == {(a, label, b) for a, b in ends}


def test_copies_are_told_from_kernels(weft):
    weft.write("host.mlir", PAD_CONV.replace('"y"}', '"y", weft.device = "cpu"}'))
    picture = Picture(weft, "host.mlir", "--device", "cuda")
    assert picture.texts("copy") == [["copy 1", "cuda:0 to cpu"]]
    assert picture.texts("kernel")[0][0] == "kernel 1 on cuda:0"


def test_names_stay_text(weft):
    name = r"</text><script>&\22\01\FFé\EF\BF\BF"
    graph = PAD_CONV.replace('"x"', f'"{name}"').replace("\n  return", f' loc("{name}")\n  return')
    weft.write("odd.mlir", graph.encode())
    assert Picture(weft, "odd.mlir").texts("input") == [
        ["input", '</text><script>&"\ufffd\ufffdé\ufffd']
    ]


def test_nothing_crosses_a_box(weft):
    t, w = "tensor<1x2x4x4xf32>", "tensor<2x2x1x1xf32>"
    lines = [f"func.func @skips(%v0: {t}, %unused: {t}) -> ({t}, {t}) {{"]
    for i in range(1, 13):
        lines += [
            f"%w{i} = weft.constant dense<{i}.0> : {w}",
            f"%c{i} = weft.conv %v{i - 1}, %w{i} : ({t}, {w}) -> {t}",
            f"%v{i} = weft.add %c{i}, %v{i * 5 % 7 % i} : ({t}, {t}) -> {t}",
        ]
    weft.write("skips.mlir", "\n".join([*lines, f"return %v12, %v3 : {t}, {t}", "}"]))
    picture = Picture(weft, "skips.mlir")
    assert len(picture.texts("kernel")) >= 12
    points = np.vstack(picture.edges)
    for figure in picture.figures:
        assert not figure.covers(points, -0.5), figure
        assert (figure.corner > 0).all() and (figure.corner + figure.size < picture.size).all()
    for a, b in itertools.combinations(picture.figures, 2):
        assert ((a.corner > b.corner + b.size) | (b.corner > a.corner + a.size)).any(), (a, b)


def test_a_failure_leaves_the_old_picture(weft):
    weft.write("graph.svg", "old")
    assert "nonesuch" in weft.fails("explain", "blur.mlir", "--target=nonesuch", "-o", "graph.svg")
    assert ".svg" in weft.fails("explain", "blur.mlir", "-o", "graph.png", status=2)
