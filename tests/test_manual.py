"""The docs against the product."""

import re
import shlex
import subprocess
import sys
from dataclasses import fields

import pytest

from crawler.engine.fields import ALWAYS, OPTIONAL
from crawler.engine.url import State
from crawler.options import Options
from crawler.spiders.defaults import DEFAULTS
from dust import read_rules
from product import FAST, ROOT
from web import article

PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]


def read(page):
    return (ROOT / page).read_text("utf-8")


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read(page))


def first_cells(page):
    """The names that head the rows of a page's tables."""
    cells = re.findall(r"(?m)^\| (.*?) \|", read(page))
    return {name.strip("`") for cell in cells for name in cell.split(", ")}


def surface(pattern):
    """From the list of public names, which test_surface.py holds to the product."""
    return set(re.findall(f"(?m)^{pattern}$", read("tests/releases/surface.txt")))


def flags_in(text):
    """Pairs of a command and a flag, and of each command and no flag."""
    return {
        (command, flag)
        for command, rest in re.findall(r"\b(?:scrapy|dustcrawl) ([a-z]+)([^`#\n]*)", text)
        for flag in ["", *re.findall(r"(?<=[ \[])(--[a-z-]+|-[aoO])\b", rest)]
    }


def public_flags():
    return surface(r"scrapy (\w+) ?(-\S+)?")


def test_every_setting_is_documented():
    documented = set(re.findall(r"(?m)^\| `DUSTCRAWL_(\w+)`", read("docs/settings.md")))
    assert documented == {field.name.upper() for field in fields(Options)}


def test_every_command_is_documented_with_its_flags():
    long_forms = {("crawl", "--output"), ("crawl", "--overwrite-output")}
    assert flags_in(read("docs/commands.md")) == public_flags() - long_forms


def test_every_spider_argument_and_state_is_documented():
    arguments = surface(r"scrapy crawl \w+ -a (\w+)")
    assert arguments and {*arguments, *State} <= first_cells("docs/commands.md")


def test_every_field_is_documented():
    assert {*ALWAYS, *OPTIONAL} <= first_cells("docs/items.md")


def test_the_changelog_and_the_user_agent_name_this_version():
    version = re.search(r"(?m)^version = (.*)", read("setup.cfg"))[1]
    assert re.search(r"(?m)^## (\d\S*)", read("CHANGELOG.md"))[1] == version
    assert (agent := DEFAULTS["USER_AGENT"]) in read("docs/settings.md")
    assert agent.startswith(f"dustcrawl/{version.rpartition('.')[0]} ")


def test_the_readme_lists_every_page():
    assert set(re.findall(r"(?m)^\| \[.*?\]\((.*?)\)", read("README.md"))) == set(PAGES[1:])


@pytest.mark.parametrize("page", PAGES)
def test_examples_use_what_exists(page, product):
    commands = "\n".join([*examples(page, "sh"), *examples(page, "console")])
    assert flags_in(commands) <= public_flags()
    assert set(re.findall(r"DUSTCRAWL_\w+", read(page))) <= surface(r"DUSTCRAWL_\w+")
    for text in examples(page, "toml"):
        assert read_rules(product.write("example.org.toml", text))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", read(page))
    for file, fragment in links:
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert fragment in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.fixture
def example(serve):
    """A site in place of example.org."""
    pages = {f"/{name}": article(name) for name in ("a", "b", "search")}
    return serve({"/": article("home", pages), **pages})


def test_the_python_examples_run(product, example):
    for name in "ab":
        product.write(f"reports/{name}.html", article("report"))
    code = "\n".join(examples("docs/python.md", "python"))
    code = code.replace('crawl("https://example.org/"', f'crawl("{example.url}"')
    code = code.replace("settings={", f"settings={FAST} | {{")
    command = [sys.executable, "-c", code]
    output = subprocess.check_output(command, cwd=product.folder, env=product.env, text=True)
    *pages, summary, form, verdict = output.splitlines()
    assert sorted(line.split()[-1] for line in pages) == ["a", "b", "home"]
    assert (summary, form) == ("3 []", "https://example.org/p/99")
    assert verdict == "reports/b.html reports/a.html an exact copy ()"


def test_the_spider_example_runs_outside_any_project(product, example):
    (code,) = (one for one in examples("docs/scrapy.md", "python") if "SiteSpider" in one)
    product.write("own.py", code.replace("https://example.org/", example.url))
    del product.env["SCRAPY_SETTINGS_MODULE"]
    product.run("runspider", "own.py", "-O", "own.jsonl", **FAST)
    assert sorted(page["url"] for page in product.feed("own.jsonl")) == [
        f"{example.url}{name}" for name in ("", "a", "b")
    ]


def test_the_first_commands_of_the_readme_run(product, example):
    lines = examples("README.md", "sh")[0].replace("https://example.org/", example.url).splitlines()
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line[:9] == "dustcrawl"]
    for command in (one for one in commands if one[0] != "review"):
        product.run(*command, **FAST)
    assert len(commands) == 4 and len(product.feed("pages.jsonl")) == 4
