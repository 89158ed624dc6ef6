from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")


@pytest.fixture(scope="session")
def weft_cli():
    return Path(__file__).parents[2] / "build/bin/weft"
