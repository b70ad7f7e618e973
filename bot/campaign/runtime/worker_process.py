"""A child process for CPU-bound jobs. It starts on demand, and exits when idle.

`multiprocessing` is not used because its children import the main script again, and with it the bot's libraries.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import IO, cast
lazy import resource  # Windows has no such module

from bot.errors import UserError

IDLE_TIMEOUT_SECONDS, JOB_TIMEOUT_SECONDS = 600.0, 60.0
MAX_DATA_MEGABYTES = 100  # enforced only on Linux
_NICENESS = 5

log = logging.getLogger(__name__)


class WorkerTerminatedError(UserError):
    """The worker process ran out of memory or time, or was killed."""


class WorkerProcess:
    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def run_job[Result](self, job: Callable[[], Result]) -> Result:
        """Run `job` in the child process and block for its result.

        `job` must be picklable and free of side effects, because it may run twice.
        """
        with self._lock:
            for _ in range(2 if self.child else 1):  # an existing child may have exited since its last job
                try:
                    result, error = self._request_job(job)
                except OSError, EOFError, pickle.UnpicklingError:
                    self._kill_child()
                    continue
                if isinstance(error, RuntimeError):
                    log.error("A job failed in the worker process: %s", error)
                if error:
                    raise error
                return cast(Result, result)
        raise WorkerTerminatedError(
            "I could not finish working that out, so nothing was changed. Try again, or with less."
        )

    def stop_worker(self) -> None:
        with self._lock:
            self._kill_child()

    def _request_job(self, job: Callable[[], object]) -> tuple[object, Exception | None]:
        child = self.child = self.child or _spawn_child()
        self._reset_timer(JOB_TIMEOUT_SECONDS, child.kill)
        _send_value(cast(IO[bytes], child.stdin), job)
        response: tuple[object, Exception | None] = pickle.load(cast(IO[bytes], child.stdout))
        self._reset_timer(IDLE_TIMEOUT_SECONDS, self.stop_worker)
        return response

    def _reset_timer(self, delay_seconds: float, callback: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(delay_seconds, callback)
        self._timer.daemon = True
        self._timer.start()

    def _kill_child(self) -> None:
        child, self.child = self.child, None
        if child:
            with suppress(OSError), child:  # exiting the context closes the pipes and waits for the process
                child.kill()


def _spawn_child() -> subprocess.Popen[bytes]:
    priority = 0
    if sys.platform == "win32":
        priority = subprocess.BELOW_NORMAL_PRIORITY_CLASS
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=priority,
    )


def _send_value(pipe: IO[bytes], value: object) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def _execute_job(job: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return job(), None
    except UserError as user_error:
        return None, UserError(str(user_error))
    except MemoryError:
        os._exit(1)  # as native code does; the next job gets a new process
    except Exception as error:  # the message is omitted because it may quote a member's file
        return None, RuntimeError(f"{type(error).__name__} in\n{''.join(traceback.format_tb(error.__traceback__))}")


def _serve_jobs() -> None:
    """Run jobs from stdin until the pipes close, which happens however the parent process exits."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_MEGABYTES << 20, MAX_DATA_MEGABYTES << 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would contain a member's file
    response_pipe, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, MemoryError, OSError, pickle.UnpicklingError):
        while True:
            _send_value(response_pipe, _execute_job(pickle.load(sys.stdin.buffer)))


if __name__ == "__main__":
    _serve_jobs()
