"""Where the build under test is: the one that `import weft` finds."""

from pathlib import Path

import weft

ROOT = Path(__file__).parents[3]
BUILD = Path(weft.__file__).parents[2]
WEFT, WEFT_OPT = BUILD / "bin/weft", BUILD / "bin/weft-opt"
