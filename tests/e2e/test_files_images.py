"""Reading and writing PNG and JPEG, against Pillow, and how a picture fits a parameter."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

from command_line import DTYPES, CommandLine, copy_graph

RGBA = np.random.default_rng(0).integers(0, 256, (9, 13, 4), np.uint8)
RGB, GREY = RGBA[..., :3], RGBA[..., 0]
CHW = RGB.transpose(2, 0, 1)
DEEP = np.random.default_rng(1).integers(0, 65536, (9, 13, 3), np.uint16)
SMOOTH = (np.indices((40, 56, 3)).T @ [1, 2, 40]).T.astype(np.uint8)
# The first column and row of each of Adam7's passes, and its steps.
PASSES = ["0088", "4088", "0448", "2044", "0224", "1022", "0112"]


@pytest.fixture
def weft(weft_cli, tmp_path):
    return CommandLine(weft_cli, tmp_path)


def encoded(image, kind="PNG", **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        file, kind, **options
    )
    return file.getvalue()


def decoded(file):
    return Image.open(io.BytesIO(file))


def interlaced_png(pixels, claimed_size=None):
    """16-bit RGB. Pillow writes neither that nor interlacing."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    passes = [pixels[y::dy, x::dx] for x, y, dx, dy in (map(int, p) for p in PASSES)]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for part in passes for row in part)
    header = struct.pack(">IIBBBBB", *(claimed_size or pixels.shape[1::-1]), 16, 2, 0, 0, 1)
    bodies = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, bodies))


def copying(weft, tensor, contents, output):
    graph = weft.write("copy.mlir", copy_graph(tensor))
    return ["run", graph, "-i", weft.write("in", contents), "-o", output]


def read(weft, tensor, file, *options):
    weft.succeeds(*copying(weft, tensor, file, "y.npy"), *options)
    return weft.load("y.npy")


def written(weft, tensor, array, name, *options):
    weft.succeeds(*copying(weft, tensor, array, name), *options)
    return (weft.folder / name).read_bytes()


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("mode", "options", "expanded"),
    [
        ("1", {}, "L"),
        ("L", {}, "L"),
        ("LA", {}, "LA"),
        ("RGB", {}, "RGB"),
        ("RGBA", {}, "RGBA"),
        ("P", {}, "RGB"),
        ("P", {"bits": 2}, "RGB"),
        ("P", {"transparency": 1}, "RGBA"),
    ],
)
def test_png_kinds(weft, mode, options, expanded):
    image = Image.fromarray(RGB).quantize(4) if mode == "P" else Image.fromarray(RGBA).convert(mode)
    file = encoded(image, **options)
    expected = np.atleast_3d(decoded(file).convert(expanded))
    assert_same(read(weft, "9x13x?xui8", file), expected)


def test_png_of_16_bits(weft):
    assert_same(read(weft, "?x?x3xui16", interlaced_png(DEEP)), DEEP)
    assert_same(read(weft, "?x?x3xf64", interlaced_png(DEEP)), DEEP / 65535)
    assert_same(np.asarray(decoded(written(weft, "?x?xui16", DEEP[..., 0], "y.png"))), DEEP[..., 0])


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg_kinds(weft, mode, progressive):
    file = encoded(Image.fromarray(SMOOTH).convert(mode), "JPEG", progressive=progressive)
    pixels = read(weft, "40x56x?xui8", file)
    np.testing.assert_allclose(pixels.astype(int), np.atleast_3d(decoded(file)), atol=1)


@pytest.mark.parametrize("orientation", range(10))
def test_jpeg_is_turned_upright(weft, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    file = encoded(RGB, "JPEG", exif=exif, subsampling=0)
    pixels = read(weft, "?x?x3xui8", file)
    np.testing.assert_allclose(pixels.astype(int), ImageOps.exif_transpose(decoded(file)), atol=1)


@pytest.mark.parametrize(
    ("tensor", "pixels", "array"),
    [
        ("9x13", GREY, GREY),
        ("1x?x?", GREY, GREY[None]),
        ("?x?x3", RGB, RGB),
        ("3x?x?", RGB, CHW),
        ("?x9x13x3", RGB, RGB[None]),
        ("1x3x9x13", RGB, CHW[None]),
        ("?x?x2", RGBA[..., :2], RGBA[..., :2]),
        ("1x4x?x?", RGBA, RGBA.transpose(2, 0, 1)[None]),
        ("3x?x?", RGB[:3, :3], CHW[:, :3, :3]),
        ("?x?x3", RGB[:3, :3], RGB[:3, :3]),
    ],
)
def test_the_shape_places_the_channels(weft, tensor, pixels, array):
    assert_same(read(weft, f"{tensor}xui8", encoded(pixels)), array)
    assert_same(np.asarray(decoded(written(weft, f"{tensor}xui8", array, "y.PNG"))), pixels)


@pytest.mark.parametrize("tensor", ["?x?x?", "3x?x3"])
def test_an_open_choice_needs_the_option(weft, tensor):
    pixels, tensor = RGB[:3, :3], f"{tensor}xui8"
    for contents, output in [(encoded(pixels), "y.npy"), (pixels, "y.png")]:
        message = weft.fails(*copying(weft, tensor, contents, output))
        assert message.endswith("could be first or last: pass --channels first or --channels last")
    assert_same(read(weft, tensor, encoded(pixels), "--channels", "last"), pixels)
    assert_same(read(weft, tensor, encoded(pixels), "--channels", "first"), CHW[:, :3, :3])
    file = written(weft, tensor, CHW[:, :3, :3], "y.png", "--channels", "first")
    assert_same(np.asarray(decoded(file)), pixels)


@pytest.mark.parametrize(("stored", "wanted"), [("L", "RGB"), ("RGB", "RGBA"), ("RGBA", "RGB")])
def test_channels_convert_if_nothing_is_lost(weft, stored, wanted):
    image = Image.fromarray(RGB).convert(stored)
    assert_same(read(weft, f"?x?x{len(wanted)}xui8", encoded(image)), image.convert(wanted))


@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64"])
def test_floats_run_from_0_to_1(weft, name):
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    values = (levels / 255).astype(DTYPES[name])
    assert_same(read(weft, f"?x?x{name}", encoded(levels)).view(values.dtype), values)
    assert_same(np.asarray(decoded(written(weft, f"?x?x{name}", values, "y.png"))), levels)


def test_clipping_is_reported(weft):
    values = np.float32([[-1, -1e-4, 0.25, 1.0001, 255, np.inf, np.nan]])
    result = weft.call(*copying(weft, "?x?xf32", values, "y.png"))
    assert result.returncode == 0
    assert result.stderr.startswith(b"weft: warning: y.png: 4 of 7 values of 'y' were NaN or")
    assert np.asarray(Image.open(weft.folder / "y.png")).tolist() == [[0, 0, 64, 255, 255, 255, 0]]


@pytest.mark.parametrize(("name", "pixels"), [("y.JPG", SMOOTH), ("y.jpeg", SMOOTH[..., 0])])
def test_writing_jpeg(weft, name, pixels):
    image = decoded(written(weft, "?x" * pixels.ndim + "ui8", pixels, name))
    assert image.format == "JPEG"
    np.testing.assert_allclose(np.asarray(image).astype(int), pixels, atol=4)


def flipped(file, position):
    return file[:position] + bytes([file[position] ^ 1]) + file[position + 1 :]


PNG, JPEG = encoded(RGB), encoded(SMOOTH, "JPEG")
PROGRESSIVE = encoded(SMOOTH, "JPEG", progressive=True)
BAD_FILES = {
    "size": ("8x13x3xui8", PNG, "expected u8[8, 13, 3], got a picture of height 9 and width 13"),
    "batch": ("2x3x?x?xui8", PNG, "with N = 1"),
    "rank": ("?xui8", PNG, "a picture fits HW, CHW, HWC, NCHW or NHWC"),
    "colour": ("?x?xui8", PNG, "in 8-bit RGB; a picture has 1 to 4 channels"),
    "alpha": ("?x?x3xui8", encoded(RGBA), "transparency are never dropped"),
    "dtype": ("?x?x3xi32", PNG, "8-bit pictures fit u8, 16-bit ones u16"),
    "depth": ("?x?x3xui8", interlaced_png(DEEP), "in 16-bit RGB"),
    "cmyk": ("?x?x4xui8", encoded(Image.new("CMYK", (4, 4)), "JPEG"), "got CMYK"),
    "checksum": ("?x?x3xui8", flipped(PNG, 100), "bad PNG"),
    "false size": ("?x?x3xui16", interlaced_png(DEEP, (30000, 30000)), "bad PNG"),
    "early end": ("?x?x3xui8", JPEG[:-60] + JPEG[-2:], "bad JPEG"),
} | {
    f"{name} cut at {length}": ("?x?x3xui8", file[:length], "the file is cut short")
    for name, file in [("png", PNG), ("jpeg", JPEG), ("progressive", PROGRESSIVE)]
    for length in (5, 30, -60, -1)
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_pictures_that_are_refused(weft, case):
    tensor, file, expected = BAD_FILES[case]
    message = weft.fails(*copying(weft, tensor, file, "y.npy"))
    assert message.startswith("in: ") and expected in message and "\n" not in message


@pytest.mark.parametrize(
    ("tensor", "array", "name", "expected"),
    [
        ("?x?xi32", GREY.astype(np.int32), "y.png", "expected bool, u8, u16 or a float dtype"),
        ("?xui8", GREY[0], "y.png", "got u8[13]; a .npy file holds any array"),
        ("?x?x?xui8", np.zeros((5, 5, 5), np.uint8), "y.png", "1 to 4 channels"),
        ("?x3x?x?xui8", np.stack([CHW, CHW]), "y.png", "with N = 1"),
        ("?x?xui8", GREY[:0], "y.png", "no size 0"),
        ("?x?x4xui8", RGBA, "y.jpg", "JPEG holds neither alpha nor 16 bits"),
        ("?x?x3xui16", DEEP, "y.jpg", "JPEG holds neither alpha nor 16 bits"),
        ("?x?xui8", np.zeros((1, 70000), np.uint8), "y.jpg", "at most 65500 pixels a side"),
    ],
)
def test_arrays_that_are_no_picture(weft, tensor, array, name, expected):
    weft.write(name, b"precious")
    message = weft.fails(*copying(weft, tensor, array, name))
    assert message.startswith(f"{name}: ") and expected in message
