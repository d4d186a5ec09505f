"""Pausing Python's cycle collector while a great many objects are made and none becomes garbage."""

import gc


class paused:
    """Pause the collector in a block. Left running, it takes nearly half the time of loading a large rulebase."""

    def __enter__(self) -> None:
        self._running = gc.isenabled()
        if self._running:  # otherwise this could switch it off just after another thread has switched it back on
            gc.disable()

    def __exit__(self, *_: object) -> None:
        if self._running:
            gc.enable()


class importing(paused):
    """Pause the collector during imports. What they make is permanent, so it goes straight to the oldest generation."""

    def __exit__(self, *_: object) -> None:
        if self._running and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        super().__exit__()
