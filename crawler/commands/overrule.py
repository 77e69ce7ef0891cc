from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from scrapy.exceptions import UsageError

from crawler.output.terminal import printable, write_rows
from crawler.tools import command

if TYPE_CHECKING:
    from sqlalchemy import Connection


class Command(command.Command):
    """Restore pages, or mark URLs as the same. Marks hold for all later crawls.

    `restore URL...` says that URLs are no duplicates: it keeps a dropped page, and requeues a
    skipped, trapped or barren URL. `same URL ORIGINAL` has a URL skipped from now on.
    `on-topic URL...` and `off-topic URL...` correct a topic crawl, which learns from them.
    `unmark URL...` takes marks back with what they did, and `list` shows them all.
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
                    done = [overruling.unmark(connection, url) for url in urls]
                case "list", []:
                    _list(connection, opts.format)
                    return
                case _:
                    raise UsageError(f"expected {self.usage}")
        print(*(printable(one.text) for one in done), sep="\n")


def _list(connection: Connection, format: str) -> None:
    from sqlalchemy import select

    from crawler.store import topics
    from crawler.store.schema import marks

    found = connection.execute(select(marks.c.url, marks.c.same_as).order_by(marks.c.url))
    rows = [(url, "same" if same else "no duplicate", same) for url, same in found]
    for mark in topics.marks_for(connection, None).values():
        rows.append((mark.url, "on topic" if mark.is_on else "off topic", None))
    write_rows(("url", "mark", "original"), rows, format)
