from playwright.sync_api import expect

from product import titles
from web import article, html, prose


def test_from_a_crawl_through_restoring_a_page_to_the_export(product, crawled_site, review, page):
    copy = f"{crawled_site.origin}/notice?again"
    assert copy not in [item["url"] for item in crawled_site.kept]
    page.goto(review())
    page.get_by_label("Views").get_by_role("link", name="Duplicates").click()
    expect(page.locator(".cluster").first).to_contain_text(copy)  # the least certain drop

    page.get_by_role("link", name=copy).click()
    expect(page.locator(".facts")).to_contain_text("Dropped as a duplicate")
    expect(page.locator(".pair mark")).to_have_text(["Two readers have replied."])
    expect(page.locator(".facts")).to_contain_text("that it leaves out")
    expect(page.locator(".ribbons path.same").first).to_be_visible()
    page.get_by_role("button", name="Not a duplicate").press("Enter")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".facts")).to_contain_text("Dropped as a duplicate")
    expect(page.locator("main")).to_contain_text("No rule changes")
    page.get_by_role("button", name="Not a duplicate").click()
    expect(page.get_by_role("status")).to_contain_text("now includes it")
    expect(page.locator(".facts")).to_contain_text("restored by a user")
    assert [item["title"] for item in product.export() if item["url"] == copy] == ["Notice"]

    page.get_by_role("link", name="Rules").click()
    page.get_by_label("Try a URL").fill(f"{crawled_site.origin}/story/99?via=a")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"form is {crawled_site.origin}/story/99")
    page.get_by_role("status").get_by_role("link").click()
    page.get_by_role("button", name="Disable").click()
    expect(page.locator(".lead")).to_contain_text("disabled")
    assert not product.rows("duplicates", "--state", "skipped")
    page.get_by_role("button", name="Enable").click()
    page.get_by_role("button", name="Pin into").click()
    expect(page.locator(".lead")).to_contain_text("pinned")
    assert "via" in (product.folder / "rules/127.0.0.1.toml").read_text()

    page.get_by_role("link", name="Marks").click()
    page.get_by_label("Skip this URL").fill("/story/1")
    page.get_by_label("as an alias of").fill("/story/2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(f"same as {crawled_site.origin}/story/2")


def test_views_fit_a_narrow_screen_and_crawled_markup_stays_text(crawled_site, review, page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(review())
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    for name in (
        "Overview",
        "URL map",
        "URLs",
        "Duplicates",
        "Report",
        "Changes",
        "Rules",
        "What if",
        "Marks",
    ):
        page.get_by_label("Views").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("[aria-current]")).to_have_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    page.get_by_label("Search URLs and titles").fill(f"{crawled_site.origin}/markup-again")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("<img src=x")
    expect(page.locator(".pair").first).to_contain_text("<b>bold</b> \\u202e")
    assert page.locator("main img, main b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_only_the_printed_address_opens_it_and_two_can_be_open(product, serve, review, page):
    product.crawl(serve({"/": article("home")}).url)
    printed = [review(), review()]
    bare = [address.partition("?")[0] for address in printed]
    assert page.request.get(bare[0]).status == 403
    page.goto(serve({"/": html("A terminal", "", printed)}, "127.0.0.2").url)
    page.get_by_role("link").first.click()
    expect(page.get_by_label("Views")).to_be_visible()
    assert "token" not in page.url and page.request.get(bare[1]).status == 403
    page.goto(printed[1])
    assert all(page.request.get(address).ok for address in bare)


def test_after_back_the_filters_agree_with_the_list(crawled_site, review, page):
    page.goto(review().replace("?", "crawls/1/duplicates?"))
    page.get_by_label("State").select_option("skipped")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".copies .badge.dropped")).to_have_count(0)
    page.go_back()
    expect(page.locator(".copies .badge.dropped").first).to_be_visible()
    expect(page.get_by_label("State")).to_have_value("")


def test_steering_a_topic(product, serve, review, page):
    about = {
        "owl": "Birds such as the owl hunt at night. These birds nest in trees.",
        "car": "A car has wheels.",
    }
    pages = {f"/{name}": html(name, f"<p>{text} {prose(name, 2)}") for name, text in about.items()}
    product.crawl(
        serve(pages | {"/": article("home", pages)}).url,
        "topic",
        topic="birds",
        DUSTCRAWL_EMBEDDINGS=0,
    )
    page.goto(review())
    page.get_by_label("Views").get_by_role("link", name="Topic").click()
    page.locator("li", has_text="/car").get_by_role("button", name="On the topic").click()
    expect(page.get_by_role("button", name="Off the topic")).to_have_count(2)
    assert titles(product.export()) == ["car", "owl"]
    page.get_by_role("button", name="Undo").click()
    page.get_by_label("Keep from").fill("0.001")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("gains 2 pages")
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_label("Keep from")).to_have_value("0.5")
    assert titles(product.export()) == ["owl"]
