import os
import sys

# With these, glibc keeps freed memory, and no engine pays for the page faults of a fresh result.
# It reads them only when a process starts.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "8000000000"}

if __name__ == "__main__":
    if not ALLOCATOR.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | ALLOCATOR)

    from benchmarks import calls, cli, reduction_sweep, scaling, shape_sweep

    if sys.argv[1:] == ["calls"]:
        sys.exit(calls.main())
    sweeps = {
        "reductions": reduction_sweep.main,
        "scaling": scaling.main,
        "shapes": shape_sweep.main,
    }
    command = sweeps.get("".join(sys.argv[1:2]))
    sys.exit(command(sys.argv[2:]) if command else cli.main())
