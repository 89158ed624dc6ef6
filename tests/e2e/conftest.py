import os

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    os.environ["WEFT_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def weft_cli():
    from harness.paths import WEFT  # Late, so that its package's assertions are rewritten.

    return WEFT


@pytest.fixture(scope="session")
def host(weft_cli, tmp_path_factory):
    from harness.assembly import Toolchain  # Late, since it brings in PyTorch.

    return Toolchain(weft_cli, "host", tmp_path_factory.mktemp("host"))
