"""Finding and reading text files, and writing files whole or not at all."""

import codecs
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from expert.model.diagnostics import InputError, Source, suggest

LONGEST_TEXT = 50_000_000

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}


def user_cache() -> Path:
    """The user's own folder for what can be made or fetched again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "expert")  # noqa: PTH111


def shipped(suffix: str = ".rules") -> dict[str, Path]:
    """The rulebases that come with the package, or their sample facts, by name."""
    package = Path(__file__).parent
    folder = next(place for place in (package / "rulebases", package.parent / "rulebases", package) if place.is_dir())
    return {path.stem: path for path in sorted(folder.glob(f"*{suffix}"))}


def locate(name: str | os.PathLike[str], suffix: str = ".rules") -> Path | str:
    """The file that a name stands for. A bare `car` is the file `car`, else `car.rules`, else the shipped rulebase."""
    name = os.fspath(name)
    path = Path(name)
    if (path.exists() and not path.is_dir()) or path.suffix or path.name != name:
        return name
    if Path(name + suffix).is_file():
        return name + suffix
    if name not in shipped(suffix):
        hint = suggest(name, shipped(suffix)) or "`expert examples` lists the shipped rulebases."
        raise InputError(f"there is no file called {name}", hint=hint)
    return shipped(suffix)[name]


def read_source(path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> Source:
    """A whole text file. `encoding` applies unless the file starts with a byte-order mark."""
    with (
        read_errors(str(path), encoding),
        Path(path).open("rb") as stream,
        io.TextIOWrapper(stream, codec_of(stream, encoding)) as file,
    ):
        text = file.read(LONGEST_TEXT + 1)  # a device or a pipe may have no end
        refuse_wide_text(text)
    if len(text) > LONGEST_TEXT:
        hint = "Split it, or keep many facts in a table and read it with FACTS."
        raise InputError(f"{path} is longer than {LONGEST_TEXT:,} characters", hint=hint)
    return Source(str(path), text)


def codec_of(stream: io.BufferedReader, encoding: str) -> str:
    """The codec that a stream's byte-order mark declares; if it has none, that of `encoding`."""
    try:
        b" ".decode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(f"'{encoding}' is not an encoding", hint="Try utf-8 or cp1252.") from None
    start = stream.peek(4)
    unmarked = codecs.lookup(encoding).name.removesuffix("-sig")
    return next((codec for codec, marks in _MARKS.items() if start.startswith(marks)), unmarked)


def refuse_wide_text(text: str) -> None:
    """Refuse UTF-16 without a byte-order mark, which decodes as UTF-8 that is full of NULs."""
    if text.count("\0", 0, 1000) * 8 > min(len(text), 1000):
        raise UnicodeError


@contextmanager
def read_errors(name: str, encoding: str) -> Iterator[None]:
    """Say in the user's terms why a file could not be read."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding.removesuffix('-sig').upper()} text",
            hint="Save it as UTF-8, or name its encoding, as in --encoding cp1252 "
            "(for rules and facts beside a table of cases, --rules-encoding).",
        ) from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file beside `path` that takes its place if the block ends well, and vanishes if not.

    Close both files before the block ends: Windows cannot replace an open file.
    """
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{target.name[:40]}.{os.urandom(4).hex()}.part"  # the whole name may be too long
    try:
        if target.exists() and not target.is_file():  # a device or a pipe cannot be replaced
            yield target
            return
        scratch.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        in_use = isinstance(error, PermissionError) and error.filename2  # only the replacing names two files
        hint = "If another program has it open, close it there." if in_use else ""
        raise InputError(f"cannot write {path}: {error.strerror or error}", hint=hint) from None
    finally:
        with suppress(OSError):
            scratch.unlink()
