import bz2
import csv
import gzip
import socket
import subprocess
import sys

import pytest

from crawler import TopicSpider, cli
from product import FAST, read_jsonl, titles
from web import Reply, article

LINKS = ["/a", "/docs/", "/docs/b?x=1"]
SITE = {"/": article("home", LINKS)} | {link: article(link) for link in LINKS}


def test_urls_and_a_file_of_seeds_need_no_spider_and_items_go_to_several_outputs(product, serve):
    site, other = serve(SITE), serve({"/": article("other")}, "127.0.0.2")
    product.write("seeds.txt", other.url)
    outputs = ("-O", "-", "-O", "p.jsonl.gz", "-O", "p.csv.bz2", "-O", "100%/")
    done = product.run("crawl", site.url, "seeds.txt", *outputs, **FAST)
    pages = read_jsonl(done.stdout)
    assert titles(pages) == [*LINKS, "home", "other"] and "WARNING" not in done.stderr
    assert (
        read_jsonl(gzip.decompress((product.folder / "p.jsonl.gz").read_bytes()).decode()) == pages
    )
    with bz2.open(product.folder / "p.csv.bz2", "rt", newline="") as file:
        assert titles(csv.DictReader(file)) == titles(pages)
    folder = product.folder / "100%" / f"127.0.0.1_{site.server_port}"
    files = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.md")}
    assert sorted(files) == ["a.md", "docs/b_x=1.md", "docs/index.md", "index.md"]
    assert files["a.md"].startswith(f'---\nurl: "{site.url}a"\ntitle: "/a"\n')
    assert "\n---\n\n# /a\n\n" in files["a.md"]
    product.run("export", "-O", "again/")
    assert (product.folder / "again" / folder.name / "a.md").read_text() == files["a.md"]


def test_a_compressed_feed_and_a_folder_are_whole_after_resuming(product, serve):
    links = [f"/{n}" for n in range(30)]
    site = serve({"/": article("home", links)} | {link: article(link) for link in links})
    command = ("crawl", site.url, "-o", "p.jsonl.gz", "-o", "md/")
    product.run(*command, **FAST, CLOSESPIDER_PAGECOUNT=8)
    next((product.folder / "md").rglob("index.md")).unlink()
    assert "WARNING" not in product.run(*command, **FAST, DUSTCRAWL_RESUME=1).stderr
    lines = gzip.decompress((product.folder / "p.jsonl.gz").read_bytes()).splitlines()
    assert len(lines) == len(list((product.folder / "md").rglob("*.md"))) == 31


@pytest.mark.parametrize(
    ("args", "message"),
    [((), "give a URL"), (("sight",), "sight is no URL, and none of the spiders demo, site")],
)
def test_a_missing_url_is_explained(product, args, message):
    assert message in product.run("crawl", *args, status=2).stderr


def test_each_site_that_needs_attention_gets_a_line(product, serve):
    broken, gone = serve(lambda _: Reply("", 500), "127.0.0.7"), serve({}, "127.0.0.8")
    with socket.socket() as closed:
        closed.bind(("127.0.0.9", 0))
        seeds = serve(SITE).url, broken.url, gone.url, f"127.0.0.9:{closed.getsockname()[1]}"
        lines = product.run("crawl", *seeds, status=1, **FAST).stderr.splitlines()
    (row,) = product.rows("crawls")
    assert (row["kept"], row["sites"]) == (4, 4) and row["seconds"] > 0
    first, *others = row["warnings"]
    assert first.startswith("UNFINISHED: crawl 1 lacks pages") and len(others) == 3
    assert all(any(f": 127.0.0.{n} " in line for line in others) for n in (7, 8, 9))
    assert f"PAGES ARE MISSING: 127.0.0.8 gave no page for {gone.url} (HTTP 404)" in others
    assert lines[lines.index(first) :][:4] == row["warnings"]


def test_a_site_that_was_given_up_keeps_its_other_warnings(product, serve):
    shell = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    pages = {"/": article("home", ["/app"]), "/app": f'{shell}<a href="/more"></a>'}
    pages["/more"] = article("more", [f"/p/{n}" for n in range(20)])

    def app(target):
        site.is_down |= target.startswith("/p/")
        return Reply("", 503) if site.is_down else pages.get(target)

    site = serve(app)
    site.is_down = False
    product.crawl(site.url, status=1)
    labels = [line.partition(":")[0] for line in product.rows("crawls")[0]["warnings"]]
    assert labels == ["UNFINISHED", "STOPPED", "TEXT MAY BE MISSING"]


def test_a_seed_that_is_gone_is_named_but_is_no_failure(product, serve):
    site = serve(SITE)
    done = product.run("crawl", site.url, f"{site.url}gone", **FAST)
    assert done.stderr.startswith(f"PAGES ARE MISSING: 127.0.0.1 gave no page for {site.url}gone")


def test_a_reader_may_leave_early(product, serve):
    site = serve(lambda target: article(target, [f"/{len(site.log)}"]))
    with product.start("crawl", site.url, "-o", "-", **FAST) as crawl:
        crawl.stdout.readline()
        crawl.stdout.close()
        assert crawl.stderr.read() == "" and crawl.wait() == 0


@pytest.mark.parametrize(
    ("args", "start"), [((), "usage: dustcrawl COMMAND"), (("--version",), "dustcrawl 0.")]
)
def test_the_command_speaks_of_itself(args, start, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["dustcrawl", *args])
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "")
    cli.main()
    said = capsys.readouterr().out
    assert said.startswith(start) and "genspider" not in said


def test_the_help_of_crawl_has_every_argument(product):
    code = "import sys, crawler.cli as c; sys.argv = ['dustcrawl', 'crawl', '-h']; c.main()"
    said = subprocess.check_output([sys.executable, "-c", code], env=product.env, text=True)
    assert "dustcrawl crawl [SPIDER] [URL...]" in said
    assert all(f"  {name}=" in said for name in TopicSpider.arguments)
