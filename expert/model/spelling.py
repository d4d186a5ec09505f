"""Finds names that are one typing mistake apart (a Damerau-Levenshtein distance of 1), and grades the likeness."""

from collections.abc import Iterable, Iterator

from expert.model.lazy_regex import lazy
from expert.model.names import fold

LONGEST_NAME = 80
"""Longer names are not compared."""
FAR, DOUBTFUL, PLAIN = 0, 1, 2
_NOT_SPELLED = lazy(r"\w*\d\w*|[ivx]+|.*[^\0-\u2e7f].*")  # a code, a Roman numeral, a sign for each word
_WORD_END = lazy(r"[^ -]*")
_ARTICLE = lazy(r"(?<![^ ])(?:an?|the) (?=\w{3})")
_VOWEL_OR_DOUBLE = lazy(r"\B[aeiouy]|([a-z])(?=\1)")


def slip(first: str, second: str) -> int:
    """How much two folded names look like one name mistyped.

    Many real words differ in their first letter, or in one letter of a few. Such a slip is DOUBTFUL.

    >>> slip("feathers", "fethers"), slip("bear", "boar"), slip("vitamin a", "vitamin b"), slip("male", "female")
    (2, 1, 0, 0)
    """
    short, long = sorted((first, second), key=len)
    at = next((k for k, letter in enumerate(short) if letter != long[k]), len(short))
    same_length = len(short) == len(long)
    changed = same_length and short[at + 1 :] == long[at + 1 :]
    swapped = same_length and short[at:] == long[at : at + 2][::-1] + long[at + 2 :]
    if short == long or not (changed or swapped or short[at:] == long[at + 1 :]):
        return FAR
    if long[at] in " -" and (not same_length or short[at] in " -"):
        return FAR if long[at + 1 : at + 2].isdigit() and long[at - 1 : at].isdigit() else PLAIN
    start = max(long.rfind(" ", 0, at), long.rfind("-", 0, at)) + 1
    words = [_WORD_END.findall(name[start:])[0] for name in (short, long)]
    size = max(map(len, words))
    if size < 3 + changed or any(map(_NOT_SPELLED.fullmatch, words)) or words[1] == "a" + words[0]:
        return FAR
    enough = 6 if changed else 4 if swapped or " " in short else 5
    return DOUBTFUL if (at == start and not swapped) or size < enough else PLAIN


def close_pairs(names: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    """The pairs that are one mistake apart. Each name is indexed by its one-letter deletions, as in SymSpell."""
    filed: dict[str, list[str]] = {}
    for name in names:
        key = fold(name)
        if len(key) > LONGEST_NAME or _NOT_SPELLED.fullmatch(key):
            continue
        near: dict[str, None] = {}
        for shorter in dict.fromkeys([key, *(key[:k] + key[k + 1 :] for k, c in enumerate(key) if not c.isdigit())]):
            others = filed.setdefault(shorter, [])
            if others:
                near.update(dict.fromkeys(others))
            others.append(name)
        yield from ((other, name, grade) for other in near if (grade := slip(fold(other), key)))


def alike_pairs(names: Iterable[str]) -> Iterator[tuple[str, str, int]]:
    """The pairs that differ only in `a` or `the` (PLAIN), or in the vowels and double letters of a long name.

    >>> list(alike_pairs(["bird", "a bird", "bard", "carnivore", "carnavor"]))
    [('bird', 'a bird', 2), ('carnivore', 'carnavor', 1)]
    """
    bare: dict[str, str] = {}
    sounds: dict[str, str] = {}
    for name in names:
        key = _ARTICLE.sub("", fold(name))
        if (other := bare.setdefault(key, name)) != name:
            yield other, name, PLAIN
            continue
        sound = _VOWEL_OR_DOUBLE.sub("", key) if key.isalpha() else ""
        if len(sound) > 4 and (other := sounds.setdefault(sound, name)) != name:
            yield other, name, DOUBTFUL


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that this one may be a misspelling of."""
    import difflib

    key, spelled = fold(name), {fold(each): each for each in known}
    for near in difflib.get_close_matches(key, spelled, n=5, cutoff=0.65) if len(key) <= LONGEST_NAME else ():
        short, long = sorted((key, near), key=len)
        mangled = len(short) > 5 and short[0] == long[0] and difflib.SequenceMatcher(None, key, near).ratio() >= 0.8
        words = set(key.split()) ^ set(near.split())
        if slip(key, near) or (mangled and all(len(w) > 2 and not _NOT_SPELLED.fullmatch(w) for w in words)):
            return spelled[near]
    return None
