from __future__ import annotations

from argparse import ArgumentParser, Namespace

from scrapy.exceptions import UsageError

from crawler.errors import UserError
from crawler.tools import command

PORT = 8765


class Command(command.Command):
    """See in a browser why each page was dropped, and overrule it."""

    shared_options = ("--crawl",)

    def add_options(self, parser: ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--port", type=int, default=PORT, help="0 picks a free one")

    def work(self, args: list[str], opts: Namespace) -> None:
        from waitress.server import create_server

        from crawler.store import crawls
        from crawler.tools.review.web import access
        from crawler.tools.review.web.app import create_app

        if args or not 0 <= opts.port < 2**16:
            raise UsageError("review takes only options, and a port from 0 to 65535")
        with self.store() as connection:
            path = f"crawls/{crawls.find(connection, opts.crawl).id}/" if opts.crawl else ""
        app = create_app(self.options)
        try:
            server = create_server(app, host="127.0.0.1", port=opts.port)
        except OSError as error:
            advice = "choose another with --port"
            raise UserError(f"cannot use port {opts.port}: {error.strerror}; {advice}") from None
        port = server.effective_port  # type: ignore[union-attr]
        address = f"http://127.0.0.1:{port}/{path}{access.query(app)}"
        print(f"Review at {address} (Ctrl-C stops it)", flush=True)
        server.run()
