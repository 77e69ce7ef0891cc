"""Each layer, and each command, imports only what it should."""

import ast
import re
import subprocess
import sys

import pytest

from product import FAST, ROOT
from web import article

SHELL = ("scrapy", "twisted", "crawler.extension", "crawler.reading", "crawler.output")
SHELL += (
    "crawler.batches",
    "crawler.middlewares",
    "crawler.spiders",
    "crawler.tools",
    "crawler.commands",
)
FORBIDDEN = {
    "dust": ("crawler", "fingerprints", "scrapy", "twisted", "sqlalchemy"),
    "fingerprints": ("crawler", "dust", "scrapy", "twisted"),
    "crawler/engine": (*SHELL, "crawler.store", "crawler.options", "sqlalchemy"),
    "crawler/store": (*SHELL, "crawler.topic"),
    "crawler/reading": ("crawler.store", "crawler.extension", "crawler.middlewares"),
    "crawler/topic": (*SHELL, "crawler.store"),
}
SITE = {"/": article("home", ["/a", "/copy"]), "/a": article("a"), "/copy": article("a")}


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_layer_imports_nothing_above_it(package):
    imported = set()
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)
    banned = tuple(f"{name}." for name in FORBIDDEN[package])
    assert imported and [name for name in imported if f"{name}.".startswith(banned)] == []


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
    code = "import sys, crawler.reading.process, crawler.reading.reader; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "lxml" in imported and not imported & {"scrapy", "twisted", "sqlalchemy"}
