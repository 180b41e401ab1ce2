"""The errors that users cause and can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. Its text is one sentence that names the cause, fit to show to a user."""


class MismatchError(InputError):
    """Input that is sound, but not of the kind that the model was trained on."""


class UnreadableError(InputError):
    """A recording that turns out damaged while it is being read."""


def suggestion(name: str, known: Iterable[str], least_likeness: float = 0.6) -> str:
    """Return a clause that proposes the known name nearest to a misspelt one, or nothing."""
    nearest = get_close_matches(name[:100].lower(), list(known), n=1, cutoff=least_likeness)
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""
