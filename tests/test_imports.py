"""Each layer, and each command, imports only what it should."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from product import FAST, ROOT
from web import article

FORBIDDEN = {
    "dust": ("crawler", "fingerprints", "scrapy", "twisted", "sqlalchemy"),
    "fingerprints": ("crawler", "dust", "scrapy", "twisted"),
    "crawler/engine": ("scrapy", "twisted", "sqlalchemy", "crawler.store"),
    "crawler/store": ("scrapy", "twisted", "crawler.engine.worker", "crawler.engine.crawl"),
    "crawler/responses": ("crawler.store", "crawler.runtime"),
    "crawler/topic": ("scrapy", "twisted", "crawler.store"),
}
SITE = {"/": article("home", ["/a", "/copy"]), "/a": article("a"), "/copy": article("a")}


def imports(path):
    """Yield each name that a file imports, with its module, also within functions."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_layer_imports_nothing_above_it(package):
    imported = {name for path in (ROOT / package).rglob("*.py") for name in imports(path)}
    banned = tuple(f"{name}." for name in FORBIDDEN[package])
    assert imported and [name for name in imported if f"{name}.".startswith(banned)] == []


@pytest.mark.parametrize("package", ["crawler", "dust", "fingerprints"])
def test_imports_make_no_circle_among_the_parts_of_any_folder(package):
    graph = defaultdict(set)
    for path in (ROOT / package).rglob("[a-z]*.py"):
        ours = path.relative_to(ROOT).with_suffix("").parts
        for theirs in (name.split(".") for name in imports(path) if name.startswith(package)):
            depth = next(n for n, part in enumerate([*ours, ""]) if theirs[n : n + 1] != [part])
            graph[".".join(ours[: depth + 1])].add(".".join(theirs[: depth + 1]))
    assert list(TopologicalSorter(graph).static_order())


def test_the_engine_reads_no_clock():
    imported = {name for path in (ROOT / "crawler/engine").rglob("*.py") for name in imports(path)}
    assert {name for name in imported if name.split(".")[0] == "time"} == {"time.thread_time"}


def test_listing_the_commands_imports_nothing_heavy(product):
    product.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(re.findall(r"\| +(\w+)\n", product.start("why", "-h").communicate()[1]))
    assert "scrapy" in imported and not imported & {"sqlalchemy", "numpy", "alembic", "flask"}


def test_a_first_crawl_imports_only_what_it_uses(product, serve):
    product.env["PYTHONPROFILEIMPORTTIME"] = "1"
    log = product.start("crawl", "site", url=serve(SITE).url, **FAST).communicate()[1]
    imported = set(re.findall(r"\| +(\w+)\n", log))
    assert "numpy" in imported and not imported & {"aiohttp", "alembic", "flask", "docx", "warcio"}
    assert "sqlalchemy.dialects.postgresql" not in log
    assert not imported & {"onnxruntime", "huggingface_hub", "tokenizers", "simhash"}


def test_a_process_that_reads_pages_starts_without_scrapy_and_sql():
    code = "import sys, crawler.responses.process, crawler.responses.reader; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "lxml" in imported and not imported & {"scrapy", "twisted", "sqlalchemy"}
