"""What a site has shown of itself, and the differences that this may explain."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fingerprints.blocks import Block
from fingerprints.judging.template import Template
from fingerprints.judging.volatility import Volatility


class Variant(NamedTuple):
    """A place where a family could veto a drop, and the two pages' values there. All are hashes."""

    place: int
    here: int
    there: int


class Difference(NamedTuple):
    reason: str
    """What it is if it is content."""
    here: Sequence[Block] = ()
    there: Sequence[Block] = ()
    proof: str = ""
    """What it is if it is noise. Without one, only a probe can explain it."""
    holds: Callable[[], bool] = lambda: True
    """Whether the site has borne the proof out. It is asked only if no difference is content."""
    variant: Variant | None = None


@dataclass
class Evidence:
    volatility: Volatility = field(default_factory=Volatility)
    learned: Callable[[], Template] = Template
    """The template, which is learned only once a difference calls for it."""
    normal_form: Callable[[str], str] = str
    may_probe: Callable[[Difference, str], bool] = lambda difference, section: False
    """Whether a second fetch might yet show a difference to be volatile."""
