"""A rule: an action, and the context in which it holds."""

from __future__ import annotations

from dataclasses import dataclass

from dust.rules.actions import Action
from dust.rules.patterns import path_pattern, text_pattern
from dust.url import Url, split, split_query

Condition = tuple[str, tuple[str, ...]]
"""A parameter's name, and patterns of which its value matches one."""


@dataclass(frozen=True)
class Context:
    path: str | None = None
    when: tuple[Condition, ...] = ()
    """All of these must hold."""
    unless: tuple[Condition, ...] = ()
    """None of these may hold."""
    except_paths: tuple[str, ...] = ()
    scheme: str | None = None
    ignore_case: bool = False
    """Whether letter case is ignored in the paths and the conditions."""
    query_only: bool = False
    """Whether the action sees only the query, split at `&`, and no `;name=value`."""

    def covers(self, url: Url) -> bool:
        if self.scheme and not url.origin.startswith(f"{self.scheme}:"):
            return False
        if self.ignore_case:
            url = split(str(url).lower())
        for condition in self.when:
            if not _holds(condition, url):
                return False
        if self.path is not None and not path_pattern(self.path).matches(url.path):
            return False
        for condition in self.unless:
            if _holds(condition, url):
                return False
        return not any(path_pattern(path).matches(url.path) for path in self.except_paths)

    def describe(self) -> str:
        phrases = [f"on {self.path}"] if self.path else []
        if self.except_paths:
            phrases.append(f"except on {' or '.join(self.except_paths)}")
        if self.when:
            phrases.append(f"when {' and '.join(map(_in_words, self.when))}")
        if self.unless:
            phrases.append(f"unless {' or '.join(map(_in_words, self.unless))}")
        return " ".join([*phrases, *([f"over {self.scheme}"] if self.scheme else [])])


@dataclass(frozen=True)
class Rule:
    action: Action
    context: Context = Context()

    def apply(self, url: Url) -> Url:
        changed = self._in_query(url) if self.context.query_only else self.action.apply(url)
        return changed if changed is url or self.context.covers(url) else url

    def _in_query(self, url: Url) -> Url:
        """Apply the action to the query alone, split at `&`."""
        if not url.params:
            return url
        plain = Url(url.origin, "/", split_query(str(url).partition("?")[2]))
        changed = self.action.apply(plain)
        return url if changed is plain else split(str(changed._replace(path=url.path)))

    def changes(self, url: Url) -> bool:
        return self.apply(url) != url

    def describe(self) -> str:
        """Return the rule in plain words.

        >>> from dust.rules.actions import Drop
        >>> Rule(Drop(("id",)), Context("/wiki", when=(("do", ("login",)),))).describe()
        'ignore the parameter id on /wiki when do is login'
        """
        return f"{self.action.describe()} {self.context.describe()}".strip()


def _holds(condition: Condition, url: Url) -> bool:
    name, patterns = condition
    values = url.values(name)
    return bool(values) and all(
        any(text_pattern(pattern).matches(value) for pattern in patterns) for value in values
    )


def _in_words(condition: Condition) -> str:
    name, patterns = condition
    return f"{name} is {' or '.join({'*': 'given', '': 'empty'}.get(p, p) for p in patterns)}"
