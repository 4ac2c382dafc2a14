"""Options that take several values in a row, as in --models A B."""

import os

_GREEDY = {"--models", "-m", "--predicted", "-p"}
_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".gz")


def regrouped(args: list[str], with_value: set[str]) -> list[str]:
    """With a greedy option repeated before each of its values, which is how typer takes a list."""
    if _GREEDY.isdisjoint(with_value):
        return args
    others: list[str] = []
    files: list[str] = []
    values: list[tuple[str, str]] = []
    greedy, words = None, iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            files += words
        elif name in _GREEDY & with_value:
            greedy = name
            values += [(name, value)] if equals else []
        elif word.startswith("-") and word != "-":
            greedy = None
            others.append(word)
            if word in with_value:
                if (following := next(words, None)) is None:
                    return [word]  # typer says that it lacks a value
                others.append(following)
        elif greedy and word != "-":
            values.append((greedy, word))
        else:
            files.append(word)
    if not files and len(values) > 1:
        paths = [pair for pair in values if _is_path(pair[1])][-1:]
        values = [pair for pair in values if pair not in paths]
        files = [path for _, path in paths]
    return [*others, *(word for pair in values for word in pair), "--", *files]


def _is_path(word: str) -> bool:
    return (os.path.exists(word) and not os.path.isdir(word)) or word.lower().endswith(_SUFFIXES)
