"""What a typed plate asks for: exactly this, these wildcards, or anything within one edit."""

import re
from dataclasses import dataclass

import polars as pl

from wayside.model.errors import InvalidInputError
from wayside.model.plates import LOOK_ALIKES, MAX_PLATE_LENGTH, UNREAD, fold

_WILDCARDS = {"?": ".", "*": ".*"}


@dataclass(frozen=True)
class Pattern:
    text: str
    """Normalised. `?` is any one character, and `*` any run of them."""
    fuzzy: bool = False
    """One character may be wrong, missing or extra."""
    literal: bool = False
    """The text is a stored plate, in which `?` is an unread character."""

    @classmethod
    def parse(cls, typed: str, *, fuzzy: bool = False) -> "Pattern":
        folded = typed if re.fullmatch("[A-Z0-9?*]*", typed) else fold(pl.Series([typed])).item()
        text = re.sub(r"\*+", "*", folded)
        if not 0 < len(text) <= MAX_PLATE_LENGTH:
            raise InvalidInputError(
                f"A plate to search for has 1 to {MAX_PLATE_LENGTH} characters."
            )
        return cls(text, fuzzy)

    @property
    def is_exact(self) -> bool:
        return self.literal or not (self.fuzzy or _WILDCARDS.keys() & set(self.text))

    @property
    def characters(self) -> set[str]:
        """A matching plate contains them all or, if fuzzy, all but one."""
        return set(self.text) - _WILDCARDS.keys()

    def regex(self) -> str:
        """In RE2's syntax, which Arrow and the engine share."""
        tokens = self._tokens()
        if not self.fuzzy:
            return _any_of([tokens])
        changed = [[*tokens[:i], ".?", *tokens[i + 1 :]] for i in range(len(tokens))]
        longer = [[*tokens[:i], ".", *tokens[i:]] for i in range(len(tokens) + 1)]
        return _any_of([tokens, *changed, *longer])

    def look_alike_regex(self) -> str:
        """Matches where at most one character is unread, or one that cameras confuse."""
        tokens = self._tokens()
        variants = [tokens]
        for i, character in enumerate(self.text):
            alike = sorted(b for a, b in LOOK_ALIKES if a == character)
            variants.append([*tokens[:i], f"[{''.join(alike)}{UNREAD}]", *tokens[i + 1 :]])
        return _any_of(variants)

    def _tokens(self) -> list[str]:
        return [
            _WILDCARDS.get(c) or (c if c.isalnum() else f"\\x{{{ord(c):x}}}") for c in self.text
        ]


def _any_of(variants: list[list[str]]) -> str:
    return "^(?:" + "|".join(map("".join, variants)) + ")$"
