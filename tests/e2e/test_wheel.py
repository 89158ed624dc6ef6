"""Installs Weft with pip into a new environment, and uses it there as a user would."""

import faulthandler
import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import textwrap
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from command_line import SUM_AND_DIFFERENCE, CommandLine, copy_graph, sample
from harness.paths import ROOT

SYSTEM_LIBRARY = re.compile(r"(lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+)|ld-linux-[\w-]+)\.so\.\d+")
A, B = sample(np.float32, (2, 5)), sample(np.float32, (2, 5))[::-1] / 2


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built_wheel():
    wheels = list(ROOT.glob("out/wheel/*.whl"))
    assert len(wheels) == 1, "./dev wheel writes the wheel that these tests install"
    return wheels[0]


@pytest.fixture(scope="session", params=["wheel", "git"])
def venv(request, tmp_path_factory):
    if request.param == "git":
        if os.environ.get("WEFT_TEST_ALL") != "1":
            pytest.skip("builds the last commit from scratch: set WEFT_TEST_ALL=1")
        faulthandler.cancel_dump_traceback_later()  # The build outlasts the limit on a test.
    source = f"git+{ROOT.as_uri()}" if request.param == "git" else built_wheel()

    # The first of pytest's workers installs for all of them.
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    folder = shared / f"from {request.param}"
    with (shared / f"{request.param}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            run(sys.executable, "-m", "venv", "--without-pip", folder)
            pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
            pins = ROOT / "requirements/build.txt"
            run(*pip, "install", "--no-compile", "-c", pins, source, cwd=shared)
    assert (folder / "bin/weft").exists(), "another worker could not install it"
    return folder


@pytest.fixture
def package(venv):
    return next(venv.glob("lib/python*/site-packages/weft"))


class User(CommandLine):
    """Works in a folder of their own, with no compiler, linker or Weft on PATH but the wheel's."""

    def __init__(self, venv, folder):
        super().__init__("weft", folder)
        self.environment = {"HOME": str(folder), "PATH": str(venv / "bin")}
        self.write("pair.mlir", SUM_AND_DIFFERENCE)
        self.write("a.npy", A)
        self.write("b.npy", B)

    def call(self, *arguments, **options):
        return super().call(*arguments, env=self.environment, **options)

    def python(self, *parts):
        program = "\n".join(map(textwrap.dedent, parts))
        return run("python", "-c", program, cwd=self.folder, env=self.environment)

    def run_pair(self, model):
        self.succeeds("run", model, "-i", "a.npy", "-i", "b.npy", "-o", "s.npy", "-o", "d.npy")
        np.testing.assert_array_equal([self.load("s.npy"), self.load("d.npy")], [A + B, A - B])


@pytest.fixture
def user(venv, tmp_path):
    return User(venv, tmp_path)


LOAD_AND_CHECK = """
    import numpy as np
    a, b = np.load("a.npy"), np.load("b.npy")
    np.testing.assert_array_equal(weft.load("pair.mlir")(a, b), [a + b, a - b])
"""
# Last, so that it supplies only what the new environment lacks.
REACH_TORCH = f"import sys; sys.path.append({sysconfig.get_path('platlib')!r})"


def test_command_runs_a_graph(user):
    user.run_pair("pair.mlir")


def test_command_compiles_a_library_that_runs(user):
    user.succeeds("compile", "pair.mlir", "-o", "libpair.so")
    user.run_pair("libpair.so")


@pytest.mark.parametrize("triple", ["aarch64-linux-gnu", "x86_64-linux-gnu"])
def test_command_links_for_both_architectures(user, triple):
    user.succeeds("compile", "pair.mlir", "--target", triple, "-o", "libpair.so")
    machine = "AArch64" if triple.startswith("aarch64") else "X86-64"
    assert machine in run("llvm-readelf-22", "--file-header", user.folder / "libpair.so")


def test_command_writes_gpu_code(user):
    assert ".target sm_90" in user.succeeds("compile", "pair.mlir", "--target=sm_90", "--emit=ptx")


def test_command_reads_a_turned_jpeg_and_writes_a_png(user):
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: a quarter turn.
    Image.new("RGB", (16, 8), (90, 90, 90)).save(user.folder / "in.jpg", exif=exif, quality=100)
    user.write("copy.mlir", copy_graph("?x?x3xui8"))
    user.succeeds("run", "copy.mlir", "-i", "in.jpg", "-o", "out.png")
    picture = np.asarray(Image.open(user.folder / "out.png"))
    np.testing.assert_array_equal(picture, np.full((16, 8, 3), 90))


def test_command_ends_as_the_program_does(user):
    user.fails("run", "--no-such-flag", status=2)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert user.call("explain", "pair.mlir", stdout=pipe).returncode == -signal.SIGPIPE


def test_jit_compiles_a_function(user):
    user.python("""
        import numpy as np, weft
        np.save("y.npy", weft.jit(lambda x: weft.sin(x) * 2)(np.load("a.npy")).numpy())
    """)
    np.testing.assert_allclose(user.load("y.npy"), np.sin(A) * 2, atol=1e-6)


def test_torch_compile_finds_the_backend_by_name(user, package):
    program = """
        import numpy as np, torch
        compiled = torch.compile(lambda x: torch.sin(x) * 2, backend="weft", fullgraph=True)
        np.save("y.npy", compiled(torch.from_numpy(np.load("a.npy"))).numpy())
        print(sys.modules["weft._torch"].__path__[0])
    """
    assert user.python(REACH_TORCH, program).strip() == str(package / "_torch")
    np.testing.assert_allclose(user.load("y.npy"), np.sin(A) * 2, atol=1e-6)


def test_python_maps_no_llvm_and_nothing_of_the_checkout(user, package):
    maps = user.python("import weft", LOAD_AND_CHECK, "print(open('/proc/self/maps').read())")
    files = set(map(Path, re.findall(r" (/.*)", maps)))
    assert package / "lib/libweft.so.0.1" in files
    assert [f for f in files if f.is_relative_to(ROOT) or re.match("lib(LLVM|MLIR)", f.name)] == []


@pytest.mark.parametrize("order", ["weft, torch, triton", "triton, torch, weft"])
def test_loads_beside_torch_and_the_llvm_in_triton(user, package, order):
    use_triton = "triton._C.libtriton.llvm.init_targets(); triton._C.libtriton.ir.context()"
    where = user.python(
        REACH_TORCH, f"import {order}", use_triton, LOAD_AND_CHECK, "print(weft.__path__[0])"
    )
    assert where.strip() == str(package)


def test_metadata_has_the_version_and_the_backend(user):
    version, backend = user.python("""
        from importlib.metadata import entry_points, version
        print(version("weft"), entry_points(group="torch_dynamo_backends")["weft"].value)
    """).split()
    assert version in user.succeeds("--version").split()
    assert backend == "weft._torch:backend"


def test_binaries_need_only_the_system_and_each_other(package):
    binaries = [*package.glob("_native*.so"), *package.glob("bin/*"), *package.glob("lib/*")]
    assert len(binaries) == 4
    for binary in binaries:
        headers = run("llvm-readelf-22", "--dynamic", "--sections", "--notes", binary)
        needed = set(re.findall(r"\(NEEDED\).*\[(.*)\]", headers))
        assert "libc.so.6" in needed
        assert {name for name in needed if not SYSTEM_LIBRARY.fullmatch(name)} <= {"libweft.so.0.1"}
        for folder in re.findall(r"PATH\).*\[(.*)\]", headers):
            assert re.fullmatch(r"\$ORIGIN[^:]*", folder)
        assert ".symtab" not in headers
        assert "Build ID" in headers


def test_library_exports_only_weft(package):
    names = run("llvm-nm-22", "-Dj", "--defined-only", package / "lib/libweft.so.0.1").split()
    assert "weft_link_main" in names
    assert [name for name in names if not re.match(r"weft_|_Z[A-Z]+4weft", name)] == []


def test_types_and_licenses_are_there(package):
    assert {"py.typed", "_native.pyi"} <= {file.name for file in package.iterdir()}
    for name in ["llvm-22", "libexif", "nanobind", "robin-map"]:
        assert "Copyright" in (package / f"licenses/{name}.txt").read_text()


def test_build_names_the_missing_debian_packages(tmp_path):
    query = tmp_path / "dpkg-query"
    query.write_text('#!/bin/sh\ncase "$*" in *clang-22|*libmlir-22-dev) exit 1;; esac\necho ii\n')
    query.chmod(0o755)
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["scikit-build"]
    command = [shutil.which("cmake"), "-B", tmp_path, "-DSKBUILD=2", *settings["cmake"]["args"]]
    result = subprocess.run(
        command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True, check=False
    )
    assert result.returncode != 0
    assert "apt-get install --no-install-recommends clang-22 libmlir-22-dev\n" in result.stderr
