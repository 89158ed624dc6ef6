# Run as `lit-22 tests/lit`. Add `--param build=DIR` for a build folder other than build/.
# ruff: noqa: F821
import os
import subprocess
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", here.parents[1] / "build")).resolve()
llvm_tools = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()

config.name = "weft"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_source_root = str(here)
config.test_exec_root = str(build / "tests/lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), llvm_tools, os.environ["PATH"]])
config.environment["WEFT_CACHE_DIR"] = ""
