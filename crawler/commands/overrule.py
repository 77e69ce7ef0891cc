from __future__ import annotations

from argparse import Namespace

from scrapy.exceptions import UsageError

from crawler import command
from crawler.output.terminal import printable, write_rows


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
        from sqlalchemy import select

        from crawler.store import crawls, topics
        from crawler.store.schema import marks
        from crawler.tools.review import overruling
        from crawler.tools.review.typed import typed_url

        verb, *typed = args or ["list"]
        with self.store() as connection:
            named = crawls.find(connection, opts.crawl).id if opts.crawl else None
            match verb, [typed_url(connection, text, named) for text in typed]:
                case "restore", [_, *_] as urls:
                    crawl = crawls.find(connection, opts.crawl).id
                    done = [overruling.restore(connection, crawl, url) for url in urls]
                case "same", [url, original]:
                    done = [overruling.equate(connection, url, original)]
                case "on-topic" | "off-topic", [_, *_] as urls:
                    crawl, is_on = crawls.find(connection, opts.crawl).id, verb == "on-topic"
                    done = [overruling.mark_topic(connection, crawl, url, is_on) for url in urls]
                case "unmark", [_, *_] as urls:
                    done = [overruling.unmark(connection, url) for url in urls]
                case "list", []:
                    query = select(marks.c.url, marks.c.same_as).order_by(marks.c.url)
                    rows = connection.execute(query)
                    cells = [(u, "same" if same else "no duplicate", same) for u, same in rows]
                    said = topics.marks_for(connection, None).values()
                    cells += [(m.url, "on topic" if m.is_on else "off topic", None) for m in said]
                    write_rows(("url", "mark", "original"), cells, opts.format)
                    return
                case _:
                    raise UsageError(f"expected {self.usage}")
        print(*(printable(one.text) for one in done), sep="\n")
