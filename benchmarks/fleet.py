"""Wasted fetches on installations of one program that come one after another into one store.

python -m benchmarks.fleet [--sites NAME...] [--installations N]
"""

import argparse
import json
import os
import re
import tempfile

from benchmarks.rig.applications import running, testbed
from benchmarks.rig.crawlers import OURS, crawl


def measure(site, folder):
    """Crawl one installation. A crawler that learns nothing would fetch each URL of its census."""
    with running(site) as url:
        urls = int(re.search(r"(\d+) URLs", testbed("census.py", site))[1])
        testbed("sites.py", "reset-log", site)
        run = crawl(OURS, folder, url=url)
        score = json.loads(testbed("score.py", site, "--kept", run.output, "--json"))
    avoided = 1 - score["wasted_fetches"] / (urls - score["floor"])
    lost = f"{score['core_not_kept']} of {score['core_identities']}"
    return f"{urls:,} | {score['fetches']:,} | {avoided:.0%} | {lost}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = ("wordpress", "machina")
    parser.add_argument("--sites", nargs="+", choices=names, default=names)
    parser.add_argument("--installations", type=int, default=5)
    args = parser.parse_args()
    print("| Program | Installation | URLs | Fetches | Waste avoided | Core pages lost |")
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(1, args.installations + 1):
            for place, site in enumerate(args.sites):
                os.environ["TESTBED_SEED"] = str(100 * place + seed)
                print(f"| {site} | {seed} | {measure(site, folder)} |", flush=True)


if __name__ == "__main__":
    main()
