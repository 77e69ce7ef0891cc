"""The docs against the product."""

import re
import subprocess
import sys
from dataclasses import fields

import pytest

from crawler.options import Options
from product import ROOT
from web import article


def test_every_setting_is_documented():
    documented = set(
        re.findall(r"`DUSTCRAWL_(\w+)`", (ROOT / "docs/settings.md").read_text("utf-8"))
    )
    assert documented == {field.name.upper() for field in fields(Options)}


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text("utf-8"))
    for file, fragment in links:
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists()
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert fragment in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_python_examples_run(product):
    for name in "ab":
        product.write(f"reports/{name}.html", article("report"))
    code = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"))
    command = [sys.executable, "-c", "\n".join(code)]
    output = subprocess.check_output(command, cwd=product.folder, env=product.env, text=True)
    assert output.splitlines() == [
        "https://example.org/p/99",
        "reports/b.html reports/a.html an exact copy ()",
    ]
