"""Reading and writing .npy files, against NumPy."""

import io
import random

import numpy as np
import pytest

from command_line import DTYPES, CommandLine, copy_graph, sample

RUN = ["run", "copy.mlir", "-i", "x.npy", "-o", "y.npy"]
X = sample(np.float32)


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("copy.mlir", copy_graph("?x?xf32"))
    return weft


def copied(weft, tensor, contents):
    weft.write("copy.mlir", copy_graph(tensor))
    weft.write("x.npy", contents)
    weft.succeeds(*RUN)
    return weft.load("y.npy")


def encoded(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype(weft, name):
    x = sample(DTYPES[name])
    y = copied(weft, f"3x5x{name}", x)
    assert y.dtype == (np.dtype("V2") if name == "bf16" else x.dtype)
    np.testing.assert_array_equal(y.view(x.dtype), x, strict=True)


@pytest.mark.parametrize("name", ["i16", "ui32", "f16", "f64", "complex<f32>", "complex<f64>"])
def test_big_endian_in_fortran_order(weft, name):
    x = sample(DTYPES[name], (2, 3, 4))
    stored = np.asfortranarray(x.astype(x.dtype.newbyteorder(">")))
    np.testing.assert_array_equal(copied(weft, f"2x3x4x{name}", stored), x, strict=True)


@pytest.mark.parametrize("shape", [(), (1,), (0,), (2, 0, 3), (1,) * 12, (300, 301)])
def test_shapes(weft, shape):
    x = sample(np.float32, shape)
    np.testing.assert_array_equal(copied(weft, "?x" * len(shape) + "f32", x), x, strict=True)
    assert ((weft.folder / "y.npy").stat().st_size - x.nbytes) % 64 == 0


@pytest.mark.parametrize("major", [1, 2, 3])
def test_versions(weft, major):
    np.testing.assert_array_equal(copied(weft, "3x5xf32", encoded(X, (major, 0))), X)


def test_another_writers_header(weft):
    file = with_header('{"shape":(3L,5L),"fortran_order":False,"descr":"<f4"}', X.tobytes())
    np.testing.assert_array_equal(copied(weft, "3x5xf32", file), X)


def test_a_channels_last_result_is_written_in_logical_order(weft):
    weft.write("x.npy", x := sample(np.float32, (2, 3, 4, 5)))
    graph = copy_graph("2x3x4x5xf32").replace("%x copy", "%x memory_format = channels_last")
    weft.write("copy.mlir", graph)
    weft.succeeds(*RUN)
    np.testing.assert_array_equal(weft.load("y.npy"), x)


BAD_FILES = {
    "empty": (b"", "expected a .npy, PNG or JPEG file, got an empty one"),
    "zip": (b"PK\3\4" + bytes(40), "got a zip file, such as .npz: unzip it"),
    "other": (bytes(40), "expected a .npy, PNG or JPEG file, got other data"),
    "cut version": (encoded(X)[:7], "cut short: expected 2 bytes of .npy version, got 1"),
    "cut length": (encoded(X)[:9], "cut short: expected 2 bytes of header length, got 1"),
    "cut header": (encoded(X)[:50], "cut short: expected 118 bytes of header, got 40"),
    "cut data": (encoded(X)[:-1], "cut short: expected 60 bytes of data for f32[3, 5], got 59"),
    "extra data": (encoded(X) + b"1234", "expected 60 bytes of data for f32[3, 5], got 64"),
    "version": (b"\x93NUMPY\4\0" + bytes(9), "expected .npy version 1.0, 2.0 or 3.0, got 4.0"),
    "huge header": (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "expected 4294967295 bytes of header"),
    "huge shape": (with_shape((10**6, 10**6)), "expected 4000000000000 bytes of data"),
    "wrapping shape": (with_shape((2**32, 2**32)), "expected an array of under 2^63 bytes"),
    "huge and empty": (with_shape((0, 2**62, 2**62)), "more bytes than 63 bits can count"),
    "huge size": (with_shape((2**70,)), "expected a size from 0 to 2^63 - 1"),
    "negative size": (with_shape((-1, 5)), 'expected a size from 0 to 2^63 - 1, got "-1, 5)}"'),
    "huge rank": (with_shape((0,) * 13), "the rank must be 12 at most, got 13"),
    "missing key": (with_header("{'descr': '<f4'}"), "expected all of descr, fortran_order and"),
    "escape codes": (with_header("{'\x1b[2J': 1}"), 'got "?[2J"'),
    "objects": (encoded(np.array([None])), 'dtype that Weft has, got "|O"'),
    "text": (encoded(np.array(["abc"])), 'dtype that Weft has, got "<U3"'),
    "records": (encoded(np.zeros(2, "f4,f4")), "expected an array of numbers, got one of records"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_bad_files(weft, case):
    contents, expected = BAD_FILES[case]
    weft.write("x.npy", contents)
    message = weft.fails(*RUN)
    assert message.startswith("x.npy: ") and expected in message and "\n" not in message


def test_files_that_cannot_be_read(weft):
    assert weft.fails(*RUN) == "x.npy: cannot read: No such file or directory"
    (weft.folder / "x.npy").mkdir()
    assert weft.fails(*RUN) == "x.npy: cannot read: Is a directory"


def test_a_damaged_header_is_refused_or_harmless(weft):
    generator = random.Random(0)
    for _ in range(30):
        file = bytearray(encoded(X))
        file[generator.randrange(6, 72)] = generator.choice(b"\0\xff'(),:{}019 ")
        weft.write("x.npy", bytes(file))
        result = weft.call(*RUN)
        if result.returncode == 0:
            np.testing.assert_array_equal(weft.load("y.npy"), X)
        else:
            assert (result.returncode, result.stderr[:13]) == (1, b"weft: x.npy: ")
