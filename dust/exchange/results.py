"""What importing and exporting rules have in common."""

from __future__ import annotations

from dataclasses import dataclass, field

from dust.rules.rule import Rule


class InexpressibleError(ValueError):
    """One notation cannot say what a rule says in another. The message tells why."""


@dataclass(frozen=True)
class Imported:
    rules: dict[tuple[str, ...], list[Rule]] = field(default_factory=dict)
    """The rules, by the hosts that they are for."""
    left_out: list[str] = field(default_factory=list)
    """Each rule that could not be translated, and why."""
