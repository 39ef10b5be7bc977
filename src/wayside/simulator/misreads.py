"""The ways in which a camera gets a plate wrong."""

from string import digits

import numpy as np

from wayside.model.plates import LOOK_ALIKES, UNREAD
from wayside.simulator.plate_format import Characters, codes

_FAULT_SHARES = {"look-alike": 0.6, "random": 0.15, "unread": 0.15, "dropped": 0.1}
_SECOND_FAULT_SHARE = 0.1


def misread(rng: np.random.Generator, plates: Characters, alphabet: str) -> Characters:
    """Spoil one character of each plate, and sometimes two."""
    spoiled = _spoil(rng, plates, alphabet)
    twice = np.flatnonzero(rng.random(len(plates)) < _SECOND_FAULT_SHARE)
    spoiled[twice] = _spoil(rng, spoiled[twice], alphabet)
    return spoiled


def _spoil(rng: np.random.Generator, plates: Characters, alphabet: str) -> Characters:
    rows = np.arange(len(plates))
    position = rng.integers(np.count_nonzero(plates, axis=1))
    true = plates[rows, position]
    outcomes = [
        _substitute(rng, true, alphabet, LOOK_ALIKES),
        _substitute(rng, true, alphabet, frozenset()),
        codes(UNREAD),
        codes("\0"),
    ]
    fault = rng.choice(len(outcomes), len(plates), p=list(_FAULT_SHARES.values()))
    spoiled = plates.copy()
    spoiled[rows, position] = np.choose(fault, outcomes)
    gaps_last = np.argsort(spoiled == 0, axis=1, kind="stable")
    return np.take_along_axis(spoiled, gaps_last, axis=1)


def _substitute(
    rng: np.random.Generator, true: Characters, alphabet: str, pairs: frozenset[tuple[str, str]]
) -> Characters:
    """Another character for each: a partner from `pairs`, or failing that any other."""
    read = true.copy()
    for character in alphabet:
        others = sorted(set(alphabet + digits) - {character})
        partners = [other for other in others if (character, other) in pairs]
        rows = np.flatnonzero(true == ord(character))
        read[rows] = rng.choice(codes("".join(partners or others)), len(rows))
    return read
