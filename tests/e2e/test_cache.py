"""Processes that share the cache's folder race, die and run out of disk, and still compute."""

import fcntl
import json
import os
import signal
import subprocess
import sys

import pytest

GRAPH = """\
func.func @scale(%x: tensor<4xf32>) -> tensor<4xf32> {{
  %c = weft.constant dense<{factor}.0> : tensor<4xf32>
  %y = weft.mul %x, %c : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}}
"""

# Forks a client for each list of factors, so that they start at once, and prints how they ended.
CLIENTS = """
import json, os, sys, numpy, weft
children = []
for factors in json.loads(sys.argv[1]):
    children.append(os.fork())
    if children[-1] == 0:
        x = numpy.ones(4, "f")
        os._exit(any((weft.load(f"{factor}.mlir")(x) != factor).any() for factor in factors))
print([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children])
"""

# Writes half of a cache entry, and then does ACTION.
HALF_WRITE = """
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t write(int file, const void *bytes, size_t count) {
  if (count < 8 || memcmp(bytes, "WEFTCODE", 8))
    return syscall(SYS_write, file, bytes, count);
  syscall(SYS_write, file, bytes, count / 2);
  ACTION;
  return -1;
}
"""

# Does ACTION in place of opening a file in the cache to write it. No permission would stop root.
READ_ONLY = """
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
int openat(int folder, const char *name, int flags, ...) {
  if (folder == AT_FDCWD || (flags & O_ACCMODE) == O_RDONLY)
    return syscall(SYS_openat, folder, name, flags, 0600);
  ACTION;
  return -1;
}
"""

LEDGER = "weft-cache.size"


class Clients:
    def __init__(self, root):
        self.root = root
        self.folder = root / "cache"

    def run(self, *lists, **environment):
        """Runs a process for each list of factors, and gives their exit statuses."""
        for factor in set().union(*lists):
            (self.root / f"{factor}.mlir").write_text(GRAPH.format(factor=factor))
        settings = {"WEFT_CACHE_DIR": str(self.folder), "WEFT_CACHE_BYTES": ""} | environment
        command = [sys.executable, "-c", CLIENTS, json.dumps(lists)]
        return json.loads(
            subprocess.check_output(command, cwd=self.root, env=os.environ | settings)
        )

    def run_with_shim(self, factors, source, action):
        shim = self.root / "shim.so"
        build = ["clang-22", "-shared", "-fPIC", f"-DACTION={action}", "-xc", "-", "-o", shim]
        subprocess.run(build, input=source, text=True, check=True)
        return self.run(factors, LD_PRELOAD=str(shim))

    def entries(self):
        """An entry's inode changes whenever it is written again."""
        return {path.name: path.stat().st_ino for path in self.folder.glob("*.weft")}

    def other_files(self):
        return {path.name for path in self.folder.iterdir()} - {LEDGER, *self.entries()}


@pytest.fixture
def clients(tmp_path):
    return Clients(tmp_path)


def test_processes_that_race_leave_one_good_entry_for_each_graph(clients):
    assert clients.run(*[[2, 3, 4]] * 4) == [0] * 4
    entries = clients.entries()
    assert (len(entries), clients.other_files()) == (3, set())
    assert clients.run([2, 3, 4]) == [0]
    assert clients.entries() == entries


def test_processes_that_evict_each_others_entries_keep_the_bound(clients):
    assert clients.run([3]) == [0]
    (entry,) = clients.folder.glob("*.weft")
    bound = entry.stat().st_size * 7 // 2
    factors = list(range(3, 10))
    lists = factors, factors[::-1], factors[3:] + factors[:3]
    assert clients.run(*lists, WEFT_CACHE_BYTES=str(bound)) == [0] * 3
    assert clients.entries()
    assert sum(path.stat().st_size for path in clients.folder.iterdir()) <= bound


def test_the_next_writer_clears_up_after_one_that_was_killed(clients):
    assert clients.run_with_shim([2], HALF_WRITE, "raise(SIGKILL)") == [-signal.SIGKILL]
    assert clients.other_files() and not clients.entries()
    assert clients.run([2]) == [0]
    assert clients.entries() and not clients.other_files()


def test_a_full_disk_is_no_error(clients):
    assert clients.run_with_shim([2], HALF_WRITE, "errno = ENOSPC") == [0]
    assert not clients.entries() and not clients.other_files()


@pytest.mark.parametrize("error", ["EROFS", "EACCES"])
def test_a_read_only_cache_serves_what_it_has(clients, error):
    assert clients.run([2]) == [0]
    entries = clients.entries()
    assert clients.run_with_shim([2, 3], READ_ONLY, f"errno = {error}") == [0]
    assert clients.entries() == entries and not clients.other_files()


def test_a_writer_that_is_stuck_does_not_hold_up_the_others(clients):
    clients.folder.mkdir(0o700)
    (clients.folder / LEDGER).touch(0o600)
    with (clients.folder / LEDGER).open() as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        assert clients.run([2]) == [0]
    assert not clients.entries()
