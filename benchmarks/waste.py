"""Wasted fetches avoided on real applications, by dustcrawl and its peers. See testbed/README.md.

python -m benchmarks.waste [--sites NAME...] [--crawlers NAME...]
"""

import argparse
import json
import tempfile

from benchmarks.rig.applications import running, testbed
from benchmarks.rig.crawlers import OURS, PEERS, crawl

SITES = (
    "wordpress",
    "dokuwiki",
    "docs",
    "cgit",
    "mediawiki",
    "gitweb",
    "hgweb",
    "machina",
    "oscar",
    "trac",
    "spirit",
    "redmine",
    "fossil",
    "wordpress_large",
)


def measure(site, url, crawler):
    testbed("sites.py", "reset-log", site)
    with tempfile.TemporaryDirectory() as folder:
        run = crawl(crawler, folder, url=url, CLOSESPIDER_PAGECOUNT=10_000)
        score = json.loads(testbed("score.py", site, "--kept", run.output, "--json"))
    print(
        f"| {site} | {crawler} | {score['fetches']:,} | {score['wasted_fetches_avoided']:.0%} "
        f"| {score['core_not_kept']} of {score['core_identities']:,} "
        f"| {score['kept_repeating_an_identity']:,} "
        f"| {', '.join(f'{share:.0%}' for share in score['found_early'])} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=SITES, default=SITES)
    crawlers = (OURS, *PEERS)
    parser.add_argument("--crawlers", nargs="+", choices=crawlers, default=crawlers)
    args = parser.parse_args()
    print("| Site | Crawler | Fetches | Waste avoided | Core pages lost | Repeats kept | Early |")
    for site in args.sites:
        with running(site) as url:
            for crawler in args.crawlers:
                measure(site, url, crawler)


if __name__ == "__main__":
    main()
