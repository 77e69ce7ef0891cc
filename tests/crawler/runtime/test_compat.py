"""What `compat` counts on in Scrapy, and that no other module counts on such things."""

import ast
import inspect

import pytest
from scrapy.commands import BaseRunSpiderCommand, check, fetch, parse, shell
from scrapy.core import downloader, engine, scraper
from scrapy.core.downloader.handlers import http11
from scrapy.extensions import feedexport
from scrapy.settings import default_settings
from scrapy.utils import log
from twisted.web import client

from product import ROOT


@pytest.mark.parametrize(
    ("place", "source"),
    [
        (engine.ExecutionEngine.__init__, "self._slot"),
        (engine._Slot, "self.inprogress.add(request)"),
        (engine._Slot, "self.nextcall"),
        (engine.ExecutionEngine._start_scheduled_request, "self._remove_request"),
        (scraper.Scraper._scrape, "result: Response | Failure, request: Request"),
        (scraper.Scraper._check_if_closing, "self.slot.closing.callback"),
        (scraper.Scraper.start_itemproc_async, "response"),
        (BaseRunSpiderCommand._create_crawler, "spidercls"),
        (log.get_scrapy_root_handler, "_scrapy_root_handler"),
        (feedexport.FeedExporter._close_slot, "exc_info=True"),
        (default_settings, '"scrapy.extensions.remote_control.RemoteControl"'),
        (downloader.Downloader._get_slot, "self.per_slot_settings.get(key"),
        (downloader.Downloader._enqueue_request, "slot.queue.append((request, d))"),
        (downloader.Downloader._process_queue, "self._wait_for_download(slot, request, queue"),
        (downloader.Downloader._download, "slot.transferring.remove(request)"),
        (http11.HTTP11DownloadHandler.download_request, "pool=self._pool"),
        (client.Agent._requestWithEndpoint, "self._pool.getConnection(key, endpoint)"),
        (shell.Command.run, "crawler._apply_settings()"),
        *((command, "spidercls.start = start") for command in (fetch, parse, check)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_scrapy_still_has_it(place, source):
    assert source in inspect.getsource(place)


def test_private_names_of_others_are_used_nowhere_else():
    trees = {path: ast.parse(path.read_text("utf-8")) for path in ROOT.glob("crawler/**/*.py")}
    del trees[ROOT / "crawler/runtime/compat.py"]
    ours, used = {"_replace", "_asdict", "_fields", "_make", "_mapping", "_Element"}, set()
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            ours.add(node.name)
        elif isinstance(node, ast.Attribute):
            (ours if isinstance(node.ctx, ast.Store) else used).add(node.attr)
    assert {name for name in used - ours if name[0] == "_" and name[1] != "_"} == set()
