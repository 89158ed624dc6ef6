"""A host that runs out of memory at any point of a compile or a call gets an error, and goes on."""

import json
import subprocess
import sys

from command_line import PAD_CONV

# Forks a child for each amount of memory to spare, and prints what became of each.
HOST = """
import json, os, resource, signal, sys, numpy, weft
x = numpy.ones([1, 2, 9, 11], "f")

def works():
    return numpy.allclose(weft.load(sys.argv[1], cache=False)(x), 1.8)

def outcome(spare):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
    try:
        return 0 if works() else 10
    except (weft.Error, MemoryError) as error:
        resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
        is_clear = isinstance(error, MemoryError) or "memory" in str(error)
        return 11 if not is_clear else 1 if works() else 12

statuses = {}
for spare in json.loads(sys.argv[2]):
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            os._exit(outcome(spare << 10))
        finally:
            os._exit(13)
    statuses[spare] = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
print(json.dumps(statuses))
"""
WORKED, REFUSED_AND_RECOVERED = 0, 1


def test_any_amount_of_memory_to_spare(tmp_path):
    (tmp_path / "blur.mlir").write_text(PAD_CONV)
    # In KiB. A worker's stack takes 32 MiB, and its heap 64.
    amounts = [*range(0, 200 << 10, 4100), 1 << 20]
    command = [sys.executable, "-c", HOST, tmp_path / "blur.mlir", json.dumps(amounts)]
    statuses = json.loads(subprocess.check_output(command, timeout=250))
    assert set(statuses.values()) == {WORKED, REFUSED_AND_RECOVERED}, statuses
