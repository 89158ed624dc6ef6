import sys

from generate.files import STEPS, contents
from generate.records import ROOT

for name in STEPS[sys.argv[1]]:
    # A file that is written again, though it is the same, would cost a build.
    if (text := contents(name)) != (ROOT / name).read_text():
        (ROOT / name).write_text(text)
