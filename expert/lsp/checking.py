"""Runs `check` in a process of its own, so that however long it takes, the server keeps up with the typing."""

import asyncio
import os
import pickle
import sys
from typing import NamedTuple

from expert.model.diagnostics import Diagnostic, ExpertError
from expert.program.files import Files

PATIENCE_SECONDS = 1.0
"""How long a check of an outdated text may go on before its process is replaced."""
_HEADER = 8  # bytes that give the length of a message


class Remark(NamedTuple):
    """Something to mark in a file: an error, which has no `code`, or one of the checker's findings."""

    diagnostic: Diagnostic
    code: str = ""
    fails: bool = True


def _framed(message: object) -> bytes:
    data = pickle.dumps(message)
    return len(data).to_bytes(_HEADER) + data


class CheckProcess:
    """The server's side. It starts the process on first use, and sends it one rulebase at a time."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._reply: asyncio.Task[list[Remark]] | None = None
        self._turn = asyncio.Lock()

    async def check(self, files: Files) -> list[Remark]:
        """The findings. If the caller is cancelled, the next one waits briefly for the process or else replaces it."""
        async with self._turn:
            if self._reply and not (await asyncio.wait([self._reply], timeout=PATIENCE_SECONDS))[0]:
                self._reply.cancel()
                self.close()
            self._reply = asyncio.create_task(self._exchange(files))
            return await asyncio.shield(self._reply)

    async def _exchange(self, files: Files) -> list[Remark]:
        pipe = asyncio.subprocess.PIPE
        command = sys.executable, "-P", "-m", __name__  # -P keeps the folder of the user's project off the import path
        self._process = self._process or await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write(_framed(files))
        try:
            size = int.from_bytes(await replies.readexactly(_HEADER))
            found: list[Remark] = pickle.loads(await replies.readexactly(size))
        except asyncio.IncompleteReadError:
            self._process = None
            return [Remark(Diagnostic("the check ended unexpectedly; `expert check` shows why"), "incomplete", False)]
        return found

    def close(self) -> None:
        if self._process and self._process.returncode is None:
            self._process.kill()
        self._process = None


def _findings(files: Files) -> list[Remark]:
    from expert.api.rulebase import Rulebase
    from expert.check.checker import check

    try:
        return [Remark(finding.diagnostic, finding.code, finding.fails) for finding in check(Rulebase(files))]
    except ExpertError as error:
        return [Remark(diagnostic) for diagnostic in error.diagnostics]


def serve() -> None:
    """The process's side. It ends when the server closes the pipe."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # a plug-in may print
    if hasattr(os, "nice"):
        os.nice(5)
    while size := int.from_bytes(requests.read(_HEADER)):
        replies.write(_framed(_findings(pickle.loads(requests.read(size)))))
        replies.flush()


if __name__ == "__main__":
    from expert.lsp import checking  # so that a Remark is pickled under this module's real name

    checking.serve()
