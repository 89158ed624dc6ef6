"""Calls a function in a child process, so that a crash or a hang is only one more failure."""

import os
import pickle
import signal


def isolated(function, seconds):
    """Gives what the function gives, and None; or else None, and what went wrong."""
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            signal.alarm(30 * seconds)  # For a deadlock. A busy machine must not look like one.
            try:
                outcome = function(), None
            except Exception as error:
                outcome = None, f"{type(error).__name__}: {error}"
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == 0:
        return pickle.loads(answer)
    if -status in (signal.SIGPROF, signal.SIGALRM):
        return None, f"no answer in {seconds} s"
    return (
        None,
        f"died of {signal.Signals(-status).name}" if status < 0 else f"exited with {status}",
    )
