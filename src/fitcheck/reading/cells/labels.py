"""When two cells are the same label."""

import re
from collections import defaultdict
from collections.abc import Collection

from fitcheck.reading.names import tidy

Forms = dict[str, list[str]]
"""The spellings of some words."""
_SHORT_WORDS = {"no", "ja", "si", "sí", "ok", "on", "up"}
_WHOLE, _FULL_STOP = re.compile(r"-?\d+\.0+"), re.compile(r"\w\w\.")
_RUNS = re.compile(r"(?:(.)\1++)++")  # aabb and aaa are no words
_NUMBERED = re.compile(r"[^\W\d_]\d")
_WORLD_REGIONS = {"EU", "EMEA", "APAC", "LATAM"}


def spelling(text: str) -> str:
    """A label without differences of spacing and Unicode form. The code 3.0 is 3."""
    text = tidy(text)
    return text[: text.index(".")] if "." in text and _WHOLE.fullmatch(text) else text


def key_of(label: str, codes: Collection[str] = ()) -> str:
    """What identifies a label. The lower, UPPER and Title forms of a word are one.

    `codes` are the words that are known to be codes after all.
    """
    word = _word(label)
    is_code = word in codes or _RUNS.fullmatch(word) or not _is_plainly_cased(label)
    return label if is_code or (len(word) <= 2 and word not in _SHORT_WORDS) else word


def case_codes(several: Forms) -> frozenset[str]:
    """The words whose forms must stay apart, in a column with these.

    Beside AbCd, ABCD and abcd are codes. So are Tp53 and TP53, unless the column also has the
    likes of shop1 beside Shop1, which shows that it was typed without care.
    """
    mixed = {word for word, found in several.items() if not all(map(_is_plainly_cased, found))}
    is_careless = any(word in found for word, found in several.items())
    numbered = set() if is_careless else set(filter(_NUMBERED.search, several))
    return frozenset(mixed | numbered)


def same_labels(several: Forms, codes: Collection[str]) -> list[list[str]]:
    """The groups of spellings that are one label."""
    groups = defaultdict(list)
    for forms in several.values():
        for label in forms:
            groups[key_of(label, codes)].append(label)
    return [group for group in groups.values() if len(group) > 1]


def na_is_a_code(others: Collection[str]) -> bool:
    """Whether NA stands among codes, as North America or Namibia."""
    two_letters = bool(others) and all(re.fullmatch("[A-Z]{2}", label) for label in others)
    return two_letters or not _WORLD_REGIONS.isdisjoint(others)


def natural_order(label: str) -> tuple[bool, float, str, str]:
    """Numbers by size, then words by the alphabet."""
    number = re.fullmatch(r"-?\d+(\.\d+)?", label)
    return not number, float(label) if number else 0, label.casefold(), label


def words_with_several_forms(labels: Collection[str]) -> Forms:
    words = list(map(_word, labels))
    if len(set(words)) == len(words):
        return {}
    forms = defaultdict(list)
    for word, label in zip(words, labels, strict=True):
        forms[word].append(label)
    return {word: found for word, found in forms.items() if len(found) > 1}


def _word(label: str) -> str:
    word = label.casefold()
    return word[:-1] if word[-1:] == "." and _FULL_STOP.fullmatch(word[-3:]) else word


def _is_plainly_cased(label: str) -> bool:
    return all(
        part in (part.lower(), part.upper(), part.title(), part.capitalize())
        for part in label.split()
    )
