"""CPU time and peak memory of `scrapy rules learn`, on logs that differ tenfold in size.

python -m benchmarks.log_scale [--urls 1000000] [--sites 1 1000]
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from benchmarks.rig.timing import usage_of
from tests.product import scrapy_command


def rows(sites: int) -> Iterator[str]:
    """A tracker, slugs, a mirror, a huge login cluster, and a look-alike that must stay."""
    pick = random.Random(0)
    for n in count():
        site, token = f"https://site{n % sites}.example", f"{pick.getrandbits(48):x}"
        pages = {
            f"/post?id={n}": f"post {n}",
            f"/post?id={n}&via={token}": f"post {n}",
            f"/post?id={n}&page=2": f"post {n} continued",
            f"/q/{n}/about-{token}-and-more": f"question {n}",
            f"/q/{n}": f"question {n}",
            f"/docs/stable/{token}.html": f"doc {n}",
            f"/docs/latest/{token}.html": f"doc {n}",
            f"/docs/devel/{token}.html": f"doc {n}" if pick.random() < 0.8 else f"draft {n}",
            f"/login?next=/q/{n}": f"login {site}",
            f"/tag/{token}": f"tag {n}",
        }
        yield from (f"{site}{address}\t{digest}\n" for address, digest in pages.items())


def measure(urls: int, sites: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        log, report = Path(folder, "log.tsv"), Path(folder, "report")
        with log.open("w") as file:
            file.write("url\tdigest\n")
            file.writelines(islice(rows(sites), urls))
        command = scrapy_command("rules", "learn", log, DUSTCRAWL_DB=f"{folder}/db")
        with report.open("w") as out:
            seconds, _, megabytes = usage_of(command, stdout=out)
        figures = [line.split()[-1] for line in report.read_text().splitlines() if "%" in line]
    print(
        f"{urls:>9,} URLs {sites:>5,} sites {seconds:5.0f} s {megabytes:5.0f} MB"
        f"  avoided {figures[1]}  false positives {figures[2]}",
        flush=True,
    )
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, nargs="+", default=[1, 1000])
    options = parser.parse_args()
    for sites in options.sites:
        small = measure(options.urls // 10, max(1, sites // 10))
        print(f"ten times the input: {measure(options.urls, sites) / small:.1f} times as long")
