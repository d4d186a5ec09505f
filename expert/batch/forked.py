"""Batches in a forked process, such as a Gunicorn, Celery or `multiprocessing` worker.

A fork copies no threads. If the parent had used Polars, the child inherits a pool with no threads behind it, and
most operations wait for ever. Such a child hands its work to a fresh interpreter.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import polars as pl

from expert import plugins
from expert.model.diagnostics import ExpertError

T = TypeVar("T")

HINT = 'Start worker processes with multiprocessing.get_context("spawn"), or use Polars only after the fork.'
_BOOT = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import expert.batch.forked as f; f.serve()"


def polars_is_stuck(seconds: float) -> bool:
    """Whether a trivial task is still not done so long after it began. Polars has no other way to tell."""
    trial, began = _trial(os.getpid())
    trial.join(max(0, began + seconds - time.monotonic()))
    return trial.is_alive()


@cache
def _trial(process: int) -> tuple[threading.Thread, float]:
    trial = threading.Thread(target=lambda: pl.DataFrame({"a": [1], "b": [1]}).select(pl.all() + 1), daemon=True)
    trial.start()
    return trial, time.monotonic()


def in_fresh_process(function: Callable[..., T], *arguments: object) -> T:
    """Call a function in a new interpreter. Unlike `multiprocessing`, this works in a daemon too."""
    request = pickle.dumps(sys.path) + plugins.pack((function, arguments))
    done = subprocess.run([sys.executable, "-P", "-c", _BOOT], input=request, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise ExpertError("the process that ran this batch for a forked one failed", hint=HINT)
    reply: T | ExpertError = pickle.loads(done.stdout)
    if isinstance(reply, ExpertError):
        raise reply
    return reply


def serve() -> None:
    """The other end of `in_fresh_process`."""
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # a plug-in may print
        function, arguments = plugins.unpack(sys.stdin.buffer.read())
        try:
            reply = function(*arguments)
        except ExpertError as error:
            reply = error
        pickle.dump(reply, replies)
