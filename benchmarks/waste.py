"""Wasted fetches avoided on real applications, by dustcrawl and its peers. See testbed/README.md.

python benchmarks/waste.py [--sites NAME...] [--crawlers NAME...]
"""

import argparse
import json
import subprocess
import sys
import tempfile

from crawlers import HERE, PEERS, crawl

SITES = ("wordpress", "dokuwiki", "docs", "cgit")


def testbed(script, *args):
    command = [sys.executable, HERE / "testbed" / script, *args]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def measure(site, url, crawler):
    testbed("sites.py", "reset-log", site)
    with tempfile.TemporaryDirectory() as folder:
        run = crawl(crawler, folder, url=url, CLOSESPIDER_PAGECOUNT=10_000)
        score = json.loads(testbed("score.py", site, "--kept", run.output, "--json"))
    print(
        f"| {site} | {crawler} | {score['fetches']:,} | {score['wasted_fetches_avoided']:.0%} "
        f"| {score['core_not_kept']} of {score['core_identities']:,} "
        f"| {score['kept_repeating_an_identity']:,} | {run.wall:.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=SITES)
    crawlers = ("dustcrawl", *PEERS)
    parser.add_argument("--crawlers", nargs="+", choices=crawlers, default=crawlers)
    args = parser.parse_args()
    print("| Site | Crawler | Fetches | Waste avoided | Core pages lost | Repeats kept | Seconds |")
    for site in args.sites:
        testbed("sites.py", "install", site)
        url = testbed("sites.py", "up", site).strip()
        try:
            for crawler in args.crawlers:
                measure(site, url, crawler)
        finally:
            testbed("sites.py", "down", site)


if __name__ == "__main__":
    main()
