"""A difference is noise only when the site has shown it to be. Whole crawls, simulated."""

import random
import re
from collections import Counter
from html import escape
from itertools import count

import pytest

from crawler.engine.url import State
from product import titles
from simulation import Simulation
from web import article, html, prose

LAYOUTS = [
    "<title>{title}</title><header>{top}</header><main><h1>{title}</h1>{main}</main>"
    "<aside>{side}</aside>",
    "<title>{title}</title><div>{top}</div><div class=b><h2>{title}</h2>{main}</div>"
    "<div>{side}</div>",
    "<title>{title}</title><table><tr><td>{top}<td><h1>{title}</h1>{main}<td>{side}</table>",
]


def text(seed):
    return "".join(f"<p>{prose((seed, n))}</p>" for n in range(3))


def word(seed):
    return prose(seed, 1).split()[1] + prose(seed, 1).split()[2]


def laid_out(title, main, side="", layout=0):
    return LAYOUTS[layout].format(title=title, main=main, top="The Gazette", side=side)


def crawl(urls, page, seed=0, **options):
    return Simulation(lambda t: article("home", urls) if t == "/" else page(t), seed, **options)


def number(target):
    return int(re.search(r"\d+", target)[0])


def stories(main, seed=0, size=20, **options):
    """Each story has three addresses. `main` gives its markup from its text and its address."""
    urls = [f"/story/{n}{query}" for n in range(size) for query in ("", f"?k=a{n}", f"?k=b{n}")]

    def page(target):
        return laid_out(word(number(target)), main(text(number(target)), target))

    return crawl(urls, page, seed, **options)


def kept(result):
    return Counter(number(target) for target in result.output if target != "/")


NOISES = {
    "finnish": lambda pick: f"<p>Katselukerrat: {pick.randrange(10**5)}</p>",
    "chinese": lambda pick: f"<p>浏览次数：{pick.randrange(10**5)}</p>",
    "bare": lambda pick: f"<div>{pick.randrange(10**5):,}</div>",
    "two": lambda pick: f"<p>Tehty {pick.random():.3f} s, {pick.randrange(99)} kyselyä</p>",
    "token": lambda pick: f"<p>Pyyntö 7{pick.getrandbits(40):x}</p>",
    "saying": lambda pick: f"<p>{prose(pick.randrange(9), 2)}</p>",
    "teasers": lambda pick: "".join(f"<li>{prose(pick.random(), 1)}</li>" for _ in range(3)),
    "picture": lambda pick: f"<div><img src=/banners/{pick.randrange(99)}.png></div>",
    "order": lambda pick: "".join(f"<li>{prose(n, 1)}</li>" for n in pick.sample(range(6), 6)),
    "icon": lambda pick: f"<p>Sää <i class=weather-{pick.getrandbits(30):x}></i></p>",
    "list": lambda pick: f"<ul>{f'<li>{prose(pick.random(), 1)}' * pick.randint(1, 4)}</ul>",
    "hits": lambda pick: "".join(f"<p>Osumia {pick.randrange(10**5)}</p>" for _ in range(4)),
    "session": lambda pick: f"<p><a href=//b.test/?s={pick.getrandbits(40)}>Partner</a></p>",
}


@pytest.mark.parametrize("noise", NOISES)
def test_what_changes_between_two_fetches_is_noise(noise):
    pick = random.Random(0)
    result = stories(lambda story, _: story + NOISES[noise](pick), risk=0.1)
    assert kept(result) == Counter(range(20)) and result.probes <= 10
    assert all("changes by itself" in reason for reason in result.reasons if "exact" not in reason)
    assert result.states[State.SKIPPED] > 10


def test_an_order_that_stands_still_is_content_although_other_pages_shuffle_theirs():
    pick = random.Random(0)

    def main(story, target):
        ranking = range(6)[:: -1 if "k=b" in target else 1]
        rows = pick.sample(range(6), 6) if number(target) < 16 else ranking
        return story + "".join(f"<li>{prose((number(target), n), 1)}</li>" for n in rows)

    urls = [f"/story/{n}{k}" for n in range(20) for k in ("-k=a", "-k=b")]
    result = crawl(urls, lambda t: laid_out(word(number(t)), main(text(number(t)), t)), learn=False)
    assert [kept(result)[n] for n in range(16, 20)] == [2] * 4


@pytest.mark.parametrize(("leads_to", "copies"), [(0, 1), (1, 2)])
def test_one_more_word_is_set_aside_if_it_links_to_the_other_page(leads_to, copies):
    def page(target):
        n = number(target)
        link = f" <a href=/file/{(n + leads_to) % 8}>Permalink</a>" * target.startswith("/tip")
        return laid_out(word(n), f"<p>Of the trunk{link}</p>{text(n)}")

    result = crawl([f"/{folder}/{n}" for folder in ("file", "tip") for n in range(8)], page)
    assert set(kept(result).values()) == {copies}


DETAILS = {
    "number": lambda n: f"<p>Myyty {2400 + 13 * n} kpl</p>",
    "id": lambda n: f"<table><tr><th>Numero<td>{n}</table>",
    "time": lambda n: f"<p>Generated at 10:{n:02}:17, {n} views</p>",
    "word": lambda n: f"<p>{prose('a')} {word(n)} {prose('b')}</p>",
    "letter": lambda n: f"<p>{prose('a')} model{chr(97 + n)} {prose('b')}</p>",
    "words": lambda n: f"<p>{f' {word(n)} '.join(map(prose, 'abcd'))}</p>",
    "paragraph": lambda n: f"<p>{prose(n, 2)}</p>",
    "han": lambda n: f"<p>{'山川草木' * 40}{chr(0x5000 + n)}{chr(0x6000 + n)}{'日月星辰' * 40}</p>",
    "code": lambda n: f"<pre>{prose('a')}\ndriver = {word(n)}</pre>",
    "link": lambda n: f"<p><a href=//files.test/{word(n)}>Lataa</a></p>",
    "own link": lambda n: f"<p><a href=//a.test/file?id={n}>Lataa</a></p>",
    "link text": lambda n: f"<p><a href=//files.test/>{word(n)}</a></p>",
    "picture": lambda n: f"<img src=/img/{n}.jpg>",
    "frame": lambda n: f"<iframe src=//maps.test/{n}></iframe>",
    "data": lambda n: f'<script type="application/ld+json">{{"sku": {n}}}</script>',
    "power": lambda n: f"<p>10<sup>{n}</sup></p>",
    "advert": lambda n: f"<div class=ad>{prose(n, 2)}</div>",
    "added": lambda n: f"<div class=note>{word(n)}</div>" * bool(n),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("detail", DETAILS)
def test_whatever_stable_detail_tells_a_family_apart_none_is_lost(detail, seed):
    pick, size = random.Random(f"{detail}{seed}"), (3, 7, 20)[seed]
    noises, layout = pick.sample(list(NOISES), pick.randrange(3)), pick.randrange(3)
    is_beside = seed == 1 and detail != "own link"
    urls = [f"/story/{n}" for n in range(100, 105)]
    urls += [f"/record?id={n}{alias}" for n in range(size) for alias in ("", f"&k=a{n}")]

    def page(target):
        noise, n = "".join(NOISES[name](pick) for name in noises), number(target)
        if target.startswith("/story"):
            return laid_out(word(n), noise + text(n), layout=layout)
        if target.startswith("/record"):
            own, other = ("", DETAILS[detail](n)) if is_beside else (DETAILS[detail](n), "")
            return laid_out("Record", noise + text("record") + own, other, layout)
        return None

    assert kept(crawl(urls, page, seed)).keys() == {*range(size), *range(100, 105)}


def test_a_price_beside_a_counter_is_content():
    views = count()
    urls = [f"/kettle?id={n}&k={k}" for n in range(20) for k in "ab"]
    result = crawl(
        urls, lambda t: laid_out("Kettle", f"{text(0)}<p>{number(t)} € {next(views)} kertaa</p>")
    )
    assert kept(result) == Counter(range(20))


def test_what_is_volatile_in_one_section_may_be_content_in_another():
    views = count()

    def page(target):
        if target.startswith("/story"):
            return laid_out(
                word(number(target)), f"{text(number(target))}<p>{next(views)} shares</p>"
            )
        return laid_out("Filing", f"{text('filing')}<p>{number(target)} shares</p>")

    urls = [f"/story/{n}?k={k}" for n in range(10) for k in "ab"] + [
        f"/filing/{n}" for n in range(10, 30)
    ]
    assert kept(crawl(urls, page)) == Counter(range(30))


def test_a_slow_clock_shows_when_the_original_is_fetched_again():
    requests = count()
    result = stories(
        lambda story, _: f"{story}<p>{next(requests) // 25 + 2} tuntia sitten</p>", learn=False
    )
    assert kept(result) == Counter(range(20)) and result.probes < 15


def test_a_page_that_is_edited_once_proves_nothing():
    edited = []

    def page(target):
        edited.append(target)
        price = 99 if number(target) == 0 and edited.count(target) > 1 else number(target)
        return laid_out("Kettle", f"{text(0)}<p>Hinta {price}</p>")

    assert kept(crawl([f"/kettle/{n}" for n in range(20)], page)) == Counter(range(20))


def test_a_probe_that_meets_another_page_proves_nothing():
    asked = Counter()

    def page(target):
        asked[target] += 1
        main = f"<p>{prose(target)}</p>{text(0)}" if asked[target] == 1 else text(asked.total())
        return laid_out("Job", main + "<p>Apply</p>" * (asked[target] > 1))

    assert kept(crawl([f"/job/{n}" for n in range(20)], page)) == Counter(range(20))


@pytest.mark.parametrize(("changes", "size", "most"), [(0, 10, 4), (0, 40, 8), (1, 40, 24)])
def test_probes_that_prove_nothing_come_to_an_end(changes, size, most):
    """Each folder has two look-alikes, with a line of its own that a probe might clear."""
    visits = count()

    def page(target):
        _, folder, name = target.split("/")
        line = f"{folder} {next(visits) if changes else name}"
        return laid_out(folder, f"{text(folder)}<div class={folder}>{line}</div>")

    urls = [f"/{word(n)}/{name}" for n in range(size) for name in (1, 2)]
    assert 4 <= crawl(urls, page, learn=False).probes <= most


def test_an_echo_of_the_address_is_noise():
    result = stories(lambda story, target: f"{story}<p>Osoite: {escape(target)}</p>")
    assert kept(result) == Counter(range(20))
    assert result.reasons == {"differs only in its own address, which the page shows"}


def test_links_that_carry_a_session_on_are_no_difference():
    def main(story, target):
        return f"{story}<p><a href=/story/0?{target.partition('?')[2]}>First</a></p>"

    assert kept(stories(main)) == Counter(range(20))


def test_a_form_is_the_same_below_every_page_that_it_names():
    def page(target):
        name, _, action = target[1:].partition("?")
        body = (
            f"<h1>Log in</h1><p>{prose('form', 2)}</p>"
            if action
            else f"<h1>{name}</h1>{text(name)}"
        )
        return f"<main>{body}</main><footer>{name}.txt, {len(prose(name))} bytes</footer>"

    names = [word(n) for n in range(8)]
    result = crawl([f"/{name}{action}" for action in ("", "?login") for name in names], page)
    assert len(result.output) == 1 + 8 + 1


def test_a_print_view_lacks_the_surround():
    def page(target):
        n = number(target)
        if target.startswith("/print"):
            return f"<title>{word(n)}</title><div><h1>{word(n)}</h1>{text(n)}</div>"
        return laid_out(word(n), text(n), f"<a href=/p/{n}>{word(-n)}</a>").replace(
            "</main>", f"</main><nav><a href=/print/{n}>Print</a></nav>"
        )

    result = crawl([f"/p/{n}" for n in range(10)], page)
    assert sorted(result.output) == sorted(["/", *(f"/p/{n}" for n in range(10))])


@pytest.mark.parametrize(
    "variant",
    [
        lambda n, k: f"<div class=x>Väri: {('punainen', 'sininen', 'musta')[k]}</div>",
        lambda n, k: f"<div class=x>Hinta {n * 7 + k}</div>" * bool(k),
        lambda n, k: f"<div class=x>Tämän tuotteen valittu väri on {word(k)}</div>" * bool(k),
        lambda n, k: f"<table><tr><td>Paino<td>{n + k} kg<tr><td>Korkeus<td>9 cm</table>" * bool(k),
        lambda n, k: f"<p>{prose(((n * 3 + k) % 19, 'added'), 2)}</p>" * bool(k),
        lambda n, k: f"</main><aside>Väri {('punainen', 'sininen', 'musta')[k]}</aside><main>",
    ],
)
def test_a_value_that_many_unlike_pages_vary_in_is_no_frame(variant):
    def main(story, target):
        return story + variant(number(target), " ab".index(target.partition("=")[2][:1]))

    assert kept(stories(main)) == Counter(list(range(20)) * 3)


def test_a_live_value_hides_nothing_on_the_pages_where_it_stands_still():
    votes = count(40)

    def page(target):
        n = number(target)
        return laid_out(
            "Poll", f"<p>In favour: {1000 + 371 * n if n else next(votes)}</p>{text(0)}"
        )

    assert kept(crawl([f"/poll?id={n}" for n in range(12)], page)) == Counter(range(12))


def test_a_live_value_that_is_all_that_a_page_has_of_its_own_is_content():
    ticks = count()

    def page(target):
        return laid_out("Quote", f"<p>{1000 * number(target) + next(ticks)} EUR</p>{text(0)}")

    assert kept(crawl([f"/quote?id={n}" for n in range(5)], page)) == Counter(range(5))


def test_repeated_crawls_find_the_few_urls_that_a_stored_rule_is_wrong_for(tmp_path):
    def main(story, target):
        return story + f"<p>{prose(target)}</p>" * (target in changed)

    db, changed = f"sqlite:///{tmp_path}/store.db", set()
    fetched = set(stories(main, size=60, db=db).fetched)
    changed.add(
        next(f"/story/{n}?k=a{n}" for n in range(60) if f"/story/{n}?k=a{n}" not in fetched)
    )
    assert any(changed <= set(stories(main, size=60, db=db).output) for _ in range(4))


def test_probes_are_counted_and_why_names_the_proof(product, serve, database):
    views = count()

    def app(target):
        if target == "/":
            return article("home", [f"/{n}" for n in range(4)])
        n = number(target)
        return html(f"Story {n}", f"{text(n)}<p>Lukijoita {next(views)}</p>", [f"/{n}/also"])

    site = serve(lambda target: None if target in ("/robots.txt", "/sitemap.xml") else app(target))
    assert titles(product.crawl(site.url)) == [*(f"Story {n}" for n in range(4)), "home"]
    probes = len(site.fetched) - len(set(site.fetched))
    fetched = len(site.fetched) + 1  # for a sitemap
    assert re.search(rf"fetched +{fetched}\n +probes +{probes} ", product.last.stderr)
    story = product.run("why", product.rows("duplicates")[0]["url"]).stdout
    assert "changes by itself" in story and 'It differs in words: "Lukijoita ' in story
