"""A child Python process that answers pickled messages, for code that may crash or hang."""

import os
import pickle
import signal
import subprocess
import sys
from typing import IO, Any

CHILD_DIED = (EOFError, BrokenPipeError, pickle.UnpicklingError)


def start_child(module: str, own_group: bool = False) -> subprocess.Popen[bytes]:
    """Start a process that runs the module's `serve`. It ends when its input does, so also when its parent dies."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-c", f"from {module} import serve; serve()"]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=own_group
    )


def exchange(child: subprocess.Popen[bytes], message: Any) -> Any:
    """Send a message, and return the answer. Raises one of `CHILD_DIED` if there is none."""
    assert child.stdin and child.stdout
    pickle.dump(message, child.stdin, pickle.HIGHEST_PROTOCOL)
    child.stdin.flush()
    return pickle.load(child.stdout)


def pipes_to_parent() -> tuple[IO[bytes], IO[bytes]]:
    """In the child: the streams of questions and of answers. Ctrl-C is left to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not reach the pipe
    os.register_at_fork(after_in_child=answers.close)  # or a fork would hide the death of this process
    return sys.stdin.buffer, answers
