"""The small pieces from which messages are made: plurals, sentences, and suggestions for misspelt names."""

import difflib
from collections.abc import Iterable

_LEAST_LIKENESS = 0.6


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def sentence(clause: str) -> str:
    """For a remedy that is kept as a clause, because a run's recorded reason quotes it too."""
    return f"{clause[:1].upper()}{clause[1:].removesuffix('.')}."


def nearest(word: str, choices: Iterable[str], cutoff: float = _LEAST_LIKENESS) -> str | None:
    by_lower_case = {choice.lower(): choice for choice in choices}
    word = word.lower()[:100]
    close = difflib.get_close_matches(word, by_lower_case, n=1, cutoff=cutoff)
    longer = [choice for choice in by_lower_case if len(word) > 2 and choice.startswith(word)]
    return next((by_lower_case[choice] for choice in (*longer, *close)), None)


def unknown(kind: str, word: str, choices: Iterable[str], cutoff: float = _LEAST_LIKENESS) -> str:
    choices = list(choices)
    guess = nearest(word, choices, cutoff)
    question = f" Did you mean {guess}?" if guess else ""
    return f"unknown {kind} {word[:60]!r}.{question} The choices are {', '.join(choices)}."
