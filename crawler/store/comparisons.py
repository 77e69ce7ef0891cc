"""Each page of a repeated crawl beside its last version. A change that may be noise is probed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from crawler.engine.entry import Entry, State
from crawler.store.responses import Stored
from crawler.store.versions import Version, Versions
from fingerprints.judging.addresses import address_of
from fingerprints.judging.evidence import Difference
from fingerprints.judging.judge import MAX_QUESTIONS
from fingerprints.storing.index import Index


class Comparisons:
    def __init__(
        self,
        connection: Connection,
        versions: Versions,
        index: Index,
        probe: Callable[[int, str], bool],
    ) -> None:
        self._connection, self._versions, self._index, self._probe = (
            connection,
            versions,
            index,
            probe,
        )
        self._in_doubt: dict[str, dict[Entry, None]] = defaultdict(dict)
        """By site, the pages whose change may be noise."""

    def compared(self, entry: Entry, version: Version) -> Stored:
        """What is stored of a page, with its version if that is the last crawl's."""
        if (last := self._versions.last(entry)) is None:
            return version.stored
        if self._may_be_noise(entry, found := self._differences(entry, version, last)):
            self._in_doubt[entry.site][entry] = None
        same = last.stored.version or last.stored.document
        return version.stored if found else version.stored._replace(version=same)

    def is_in_doubt(self, entry: Entry) -> bool:
        return entry in self._in_doubt.get(entry.site, ())

    def is_no_news(self, entry: Entry, version: Version) -> bool:
        """Whether the user has had this very page, or a good one where there is now a notice."""
        if version.stored.version:
            return True
        last = self._versions.last(entry)
        return last is not None and bool(
            entry.is_notice or not self._differences(entry, version, last)
        )

    def ask(self, site: str) -> int | None:
        """Probe a changed page, one at a time. Returns the document whose probe is awaited."""
        if not (doubted := self._in_doubt.get(site)):
            return None
        probing = self._index.sites.probing(self._connection, site)
        for entry in [] if probing.awaited else list(doubted):
            if (id_ := entry.document) is None and entry.state is State.FETCHING:
                continue  # Its turn in this batch has yet to come.
            if id_ and (last := self._versions.last(entry)):
                found = self._differences(entry, Version.load(self._connection, id_), last)
                if self._may_be_noise(entry, found) and probing.choose(tuple(found), None, id_):
                    if not self._probe(id_, entry.url):
                        self._index.probed(self._connection, id_, None)
                    break
            del doubted[entry]
        return probing.awaited

    def forget(self, site: str) -> None:
        self._versions.forget(site)
        self._in_doubt.pop(site, None)

    def _differences(self, entry: Entry, version: Version, last: Version) -> list[Difference]:
        return version.differences(last, self._index.sites.evidence(self._connection, entry.site))

    def _may_be_noise(self, entry: Entry, found: Sequence[Difference]) -> bool:
        evidence, section = (
            self._index.sites.evidence(self._connection, entry.site),
            address_of(entry.url).section,
        )
        return 0 < len(found) < MAX_QUESTIONS and all(evidence.may_probe(d, section) for d in found)
