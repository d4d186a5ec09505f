"""The server's own state: its workers, the submissions that it has acted on, and the files that it follows."""

import asyncio
import os
import sys
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from weakref import WeakValueDictionary

from expert.api.rulebase import Rulebase
from expert.files import read_source
from expert.locales import translatable
from expert.model.diagnostics import ExpertError, InputError, printable
from expert.program.files import Files
from expert.web.limits import MOST_SUBMISSIONS
from expert.web.messages import Refusal, Reply, WebJob
from expert.web.server import worker
from expert.web.server.pool import Pool
from expert.web.server.recorder import Recorder
from expert.web.site import Site


class Service:
    def __init__(
        self,
        rulebase: Rulebase,
        site_of: Callable[[Rulebase], Site],
        workers: int,
        time_limit: float,
        record: str | os.PathLike[str] | None,
        reload: bool,
    ) -> None:
        self.time_limit, self._site_of, self._workers, self._reload = time_limit, site_of, workers, reload
        self._done: OrderedDict[str, None] = OrderedDict()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._load(rulebase)
        self._recorder = Recorder(Path(record)) if record else None

    async def respond(self, job: WebJob) -> Reply:
        """A submission is acted on once. Its repeats wait for it, and then get the same reply without the effects."""
        if self._reload:
            self._follow_edits()
        if not job.submission:
            return await self._run(job)
        async with self._locks.setdefault(job.submission, asyncio.Lock()):
            reply = await self._run(job._replace(repeat=job.submission in self._done))
            if reply.status == 200:
                self._done[job.submission] = None
                if len(self._done) > MOST_SUBMISSIONS:
                    self._done.popitem(last=False)
            return reply

    async def _run(self, job: WebJob) -> Reply:
        reply = await self.pool.run(job)
        if reply.case and self._recorder:
            try:
                await asyncio.to_thread(self._recorder.add, reply.case)
            except InputError as error:
                print(error, file=sys.stderr)
                raise Refusal(503, translatable("your answers could not be recorded")) from None
        return reply

    def _load(self, rulebase: Rulebase) -> None:
        self.site = self._site_of(rulebase)
        self.pool = Pool(worker.pack(self.site, self.time_limit), self._workers, self.time_limit)
        self._stamps = self._stamp()

    def _stamp(self) -> list[tuple[int, int] | None]:
        """The time and size of each file that the site was made from."""
        rulebase = self.site.rulebase
        paths = [Path(rulebase.name), *rulebase.files.read, *rulebase.program.presentation.pictures.values()]
        return [_time_and_size(Path(path)) for path in paths]

    def _follow_edits(self) -> None:
        """Compile the rulebase again if a file has changed. While it has an error, every request tries again."""
        if self._stamps == self._stamp():
            return
        old, pool = self.site.rulebase, self.pool
        try:
            files = Files(read_source(old.name, old.files.encoding), old.files.encoding)
            self._load(Rulebase(files, old.switched_off))
        except ExpertError as error:
            if self._stamps:
                print(error, file=sys.stderr)
            self._stamps = []
            listing = self.site.without_folders(str(error))
            raise Refusal(503, "the edited rulebase has an error", "Mend it, then reload this page.", listing) from None
        pool.close()
        print(printable(f"Reloaded {old.name}"), file=sys.stderr)


def _time_and_size(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
