"""Runs the `weft` tool in a folder, and writes the small graphs that tests of the tools need."""

import subprocess

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "ui64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}

SUM_AND_DIFFERENCE = """\
func.func @pair(%a: tensor<2x?xf32> {weft.name = "a", weft.sizes = ["", "N"]},
                %b: tensor<2x?xf32> {weft.name = "b", weft.sizes = ["", "N"]})
    -> (tensor<2x?xf32> {weft.name = "sum"}, tensor<2x?xf32> {weft.name = "difference"}) {
  %s = weft.add %a, %b : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  %d = weft.sub %a, %b : (tensor<2x?xf32>, tensor<2x?xf32>) -> tensor<2x?xf32>
  return %s, %d : tensor<2x?xf32>, tensor<2x?xf32>
}
"""

MASKED_SUM = """\
!m = !weft.masked<2x3xf32>
func.func @masked(%a: !m {weft.name = "a"}, %scale: tensor<f32> {weft.name = "scale"},
                  %b: !m {weft.name = "b"})
    -> (!m {weft.name = "sum"}, tensor<2x3xf32> {weft.name = "scaled"}) {
  %sum = weft.add %a, %b : (!m, !m) -> !m
  %product = weft.mul %a, %scale : (!m, tensor<f32>) -> !m
  %scaled = weft.get_data %product : (!m) -> tensor<2x3xf32>
  return %sum, %scaled : !m, tensor<2x3xf32>
}
"""

PAD_CONV = """\
func.func @blur(%x: tensor<1x2x9x11xf32> {weft.name = "x"})
    -> (tensor<1x3x9x11xf32> {weft.name = "y"}) {
  %w = weft.constant dense<0.1> : tensor<3x2x3x3xf32>
  %p = weft.pad %x low = [0, 0, 1, 1] high = [0, 0, 1, 1] mode = reflect
      : (tensor<1x2x9x11xf32>) -> tensor<1x2x11x13xf32>
  %y = weft.conv %p, %w : (tensor<1x2x11x13xf32>, tensor<3x2x3x3xf32>) -> tensor<1x3x9x11xf32>
  return %y : tensor<1x3x9x11xf32>
}
"""


def copy_graph(tensor, masked=False):
    """A graph that copies `x` to `y`, both of a type such as "?x3xf32"."""
    t = f"!weft.masked<{tensor}>" if masked else f"tensor<{tensor}>"
    return f"""\
func.func @copy(%x: {t} {{weft.name = "x"}}) -> ({t} {{weft.name = "y"}}) {{
  %y = weft.to %x copy : ({t}) -> {t}
  return %y : {t}
}}
"""


def sample(dtype, shape=(3, 5)):
    """Values that differ from each other, and whose bytes do too."""
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape) * 7.25
    return (values + 1j / (1 + values) if np.dtype(dtype).kind == "c" else values).astype(dtype)


class CommandLine:
    def __init__(self, binary, folder):
        self.binary = binary
        self.folder = folder

    def write(self, name, contents):
        path = self.folder / name
        if isinstance(contents, str):
            path.write_text(contents)
        elif isinstance(contents, bytes):
            path.write_bytes(contents)
        else:
            with path.open("wb") as file:
                np.save(file, contents)
        return name

    def load(self, name):
        return np.load(self.folder / name)

    def call(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run([self.binary, *arguments], cwd=self.folder, check=False, **options)

    def succeeds(self, *arguments, **options):
        """Gives the standard output."""
        result = self.call(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, b""), result.stderr.decode()
        return (result.stdout or b"").decode()

    def fails(self, *arguments, status=1, **options):
        """Gives the message. A failure must leave the folder as it was."""
        before = self.contents()
        result = self.call(*arguments, **options)
        message = result.stderr.decode()
        assert result.returncode == status, message
        assert message.startswith("weft: ")
        assert self.contents() == before
        return message.removeprefix("weft: ").rstrip("\n")

    def contents(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}
