"""`weft` never leaves a file half written, and replaces only what it was asked to."""

import io
import os
import resource
import stat

import numpy as np
import pytest

from command_line import SUM_AND_DIFFERENCE, CommandLine, sample

X = sample(np.float32, (2, 300))
RUN = ["run", "pair.mlir", "-i", "x.npy", "-i", "x.npy"]


@pytest.fixture
def weft(weft_cli, tmp_path):
    weft = CommandLine(weft_cli, tmp_path)
    weft.write("pair.mlir", SUM_AND_DIFFERENCE)
    weft.write("x.npy", X)
    weft.write("good.npy", b"precious")
    return weft


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ("absent/d.npy", "cannot write: No such file or directory"),
        ("x.npy/d.npy", "cannot write: Not a directory"),
        ("folder", "cannot write: Is a directory"),
        ("loop.npy", "cannot write: Too many levels of symbolic links"),
        ("/dev/full", "cannot write: No space left on device"),
        ("d" * 300, "cannot write: File name too long"),
        ("d.tiff", "expected a name that ends in .npy, .png, .jpg or .jpeg"),
        ("folder/../good.npy", "expected a file for each output, got the same file as good.npy"),
        ("link.npy", "expected a file for each output, got the same file as good.npy"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_second_output_spares_the_first(weft, second, message):
    (weft.folder / "folder").mkdir()
    (weft.folder / "loop.npy").symlink_to("loop.npy")
    (weft.folder / "link.npy").symlink_to("good.npy")
    assert weft.fails(*RUN, "-o", "good.npy", "-o", second) == f"{second}: {message}"


def test_a_write_that_stops_midway_spares_every_file(weft):
    def limit():  # Enough for the picture, which comes first, and not for the array.
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    weft.write("x.npy", X / 10000)
    weft.write("good.png", b"precious")
    message = weft.fails(*RUN, "-o", "good.png", "-o", "good.npy", preexec_fn=limit)
    assert message == "good.npy: cannot write: File too large"


def test_compile_does_not_overwrite_the_model(weft):
    message = weft.fails("compile", "pair.mlir", "--emit", "mlir", "-o", "./pair.mlir")
    assert message == "./pair.mlir: expected a file for the output, got the model itself"


def test_an_output_may_replace_an_input(weft):
    weft.succeeds(*RUN, "-o", "sum=x.npy")
    np.testing.assert_array_equal(weft.load("x.npy"), X + X)


def test_links_are_followed_even_if_they_dangle(weft):
    folder = weft.folder / "folder"
    folder.mkdir()
    (folder / "old.npy").symlink_to("../good.npy")
    (folder / "new.npy").symlink_to("../made.npy")
    weft.succeeds(*RUN, "-o", "folder/old.npy", "-o", "folder/new.npy")
    assert [path.is_symlink() for path in folder.iterdir()] == [True, True]
    np.testing.assert_array_equal(weft.load("good.npy"), X + X)
    np.testing.assert_array_equal(weft.load("made.npy"), X - X)


def test_an_old_file_keeps_its_mode_and_a_new_one_obeys_the_umask(weft):
    (weft.folder / "good.npy").chmod(0o604)
    weft.succeeds(*RUN, "-o", "good.npy", "-o", "new.npy", umask=0o027)
    assert stat.S_IMODE((weft.folder / "good.npy").stat().st_mode) == 0o604
    assert stat.S_IMODE((weft.folder / "new.npy").stat().st_mode) == 0o640
    assert sorted(os.listdir(weft.folder)) == ["good.npy", "new.npy", "pair.mlir", "x.npy"]


def test_standard_input_and_output_may_be_pipes(weft):
    arguments = ["run", "pair.mlir", "-i", "/dev/stdin", "-i", "x.npy"]
    piped = (weft.folder / "x.npy").read_bytes()
    result = weft.call(*arguments, "-o", "/dev/stdout", "-o", "/dev/null", input=piped)
    np.testing.assert_array_equal(np.load(io.BytesIO(result.stdout)), X + X)


def test_standard_output_that_appends_to_a_file_is_not_replaced(weft):
    with (weft.folder / "good.npy").open("a+b") as file:
        weft.succeeds(*RUN, "-o", "sum=/dev/stdout", stdout=file)
    with (weft.folder / "good.npy").open("rb") as file:
        assert file.read(8) == b"precious"
        np.testing.assert_array_equal(np.load(file), X + X)


def test_a_named_pipe_stays_one(weft):
    path = weft.folder / "pipe.npy"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        weft.succeeds(*RUN, "-o", "sum=pipe.npy")
        np.testing.assert_array_equal(np.load(io.BytesIO(pipe.read())), X + X)
    assert path.is_fifo()


def test_a_full_standard_output_is_an_error(weft):
    with open("/dev/full", "wb") as full:
        assert weft.fails(*RUN, stdout=full) == "cannot write to standard output"
