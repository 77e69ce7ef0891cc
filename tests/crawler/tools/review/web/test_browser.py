import re

import pytest
from playwright.sync_api import expect, sync_playwright


@pytest.fixture
def page(chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        problems = []
        page.on("console", lambda said: problems.append(said.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url or problems.append(r.url))
        yield page
    assert not problems


def test_from_a_crawl_through_restoring_a_page_to_the_export(product, site, review, page):
    copy = f"{site.origin}/notice-again"
    assert copy not in [item["url"] for item in product.crawl(site.url)]
    page.goto(review())
    page.get_by_role("link", name="Duplicates").click()
    expect(page.locator(".cluster").first).to_contain_text(copy)  # the least certain drop

    page.get_by_role("link", name=copy).click()
    expect(page.locator(".facts")).to_contain_text("Dropped as a duplicate")
    expect(page.locator(".pair mark")).to_have_text([re.compile(r"^\d+$")] * 2)
    expect(page.locator(".facts")).to_contain_text("changes between two fetches")
    expect(page.locator(".ribbons path.same").first).to_be_visible()
    page.get_by_role("button", name="Not a duplicate").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Restored")
    expect(page.locator(".facts")).to_contain_text("restored by a user")
    assert [item["title"] for item in product.export() if item["url"] == copy] == ["Notice"]

    page.get_by_role("link", name="Rules").click()
    page.get_by_label("Try a URL").fill(f"{site.origin}/story/99?via=a")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"form is {site.origin}/story/99")
    page.get_by_role("status").get_by_role("link").click()
    page.get_by_role("button", name="Disable").click()
    expect(page.locator(".lead")).to_contain_text("disabled")
    assert not product.rows("duplicates", "--state", "skipped")
    page.get_by_role("button", name="Enable").click()
    page.get_by_role("button", name="Pin").click()
    expect(page.locator(".lead")).to_contain_text("pinned")
    assert "via" in (product.folder / "rules/127.0.0.1.toml").read_text()


def test_views_fit_a_narrow_screen_and_crawled_markup_stays_text(product, site, review, page):
    product.crawl(site.url)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(review())
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    for name in ("Overview", "URL map", "Duplicates", "Rules", "What if", "Marks"):
        page.get_by_label("Views").get_by_role("link", name=name).click()
        expect(page.locator("[aria-current]")).to_have_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    page.get_by_label("Look up a URL").fill(f"{site.origin}/markup-again")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("<img src=x")
    expect(page.locator(".pair").first).to_contain_text("<b>bold</b> \\u202e")
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
