from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.output.terminal import printable, write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from crawler.tools.done import Done


class Command(command.Command):
    """Restore pages, or mark URLs as the same. Marks hold for all later crawls.

    `restore URL...` says that URLs are no duplicates: it keeps a dropped page, and requeues a
    skipped, trapped or barren URL. `same URL ORIGINAL` has a URL skipped from now on.
    `on-topic URL...` and `off-topic URL...` correct a topic crawl, which learns from them.
    `unmark URL...` takes marks back with what they did; of marks for several topics, that for the
    crawl's topic. `list` shows them all.
    """

    usage = "restore|same|on-topic|off-topic|unmark|list [options] [URL...]"
    shared_options = ("--crawl", "--format")

    def work(self, args: list[str], opts: Namespace) -> None:
        from crawler.store import crawls
        from crawler.tools.review import overruling, steering
        from crawler.tools.typed import typed_url

        verb, *typed = args or ["list"]
        with self.store() as connection:
            # The other verbs concern all crawls, and work on a store that has none.
            needs_crawl = opts.crawl or (typed and verb in ("restore", "on-topic", "off-topic"))
            crawl = crawls.find(connection, opts.crawl).id if needs_crawl else None
            match verb, [typed_url(connection, text, crawl) for text in typed]:
                case "restore", [_, *_] as urls if crawl:
                    done = [overruling.restore(connection, crawl, url) for url in urls]
                case "same", [url, original]:
                    done = [overruling.equate(connection, url, original)]
                case "on-topic" | "off-topic", [_, *_] as urls if crawl:
                    done = [steering.mark(connection, crawl, u, verb == "on-topic") for u in urls]
                case "unmark", [_, *_] as urls:
                    done = [_unmark(connection, url, opts.crawl) for url in urls]
                case "list", []:
                    _list(connection, opts.format)
                    return
                case _:
                    raise UsageError(f"expected {self.usage}")
        print(*(printable(one.text) for one in done), sep="\n")


def _unmark(connection: Connection, url: str, wanted: str | None) -> Done:
    """Remove a URL's mark as a duplicate or as none, or else its mark for one topic."""
    from crawler.store import crawls, marks, topics
    from crawler.tools.review import overruling, steering

    if marks.find(connection, url) or not (found := topics.marks_of(connection, url)):
        return overruling.unmark(connection, url)
    said = " and ".join(mark.in_words for mark in found)
    if wanted or found[1:]:
        topic = crawls.find(connection, wanted).topic
        found = topics.marks_of(connection, url, topic) if topic else []
    if not found:
        raise UserError(f"{url} is marked as {said}; name a crawl of one topic with --crawl")
    return steering.unmark(connection, url, found[-1].topic)


def _list(connection: Connection, format: str) -> None:
    from crawler.store import marks, topics

    rows: list[tuple[str | None, ...]] = [
        (mark.url, "same" if mark.same_as else "no duplicate", mark.same_as, None)
        for mark in marks.every(connection)
    ]
    for url, is_on, topic, *_ in topics.marks_for(connection):
        rows.append((url, "on topic" if is_on else "off topic", None, topic))
    write_rows(("url", "mark", "original", "topic"), rows, format)
