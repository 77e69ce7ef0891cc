"""Run the benchmarks that need no data from elsewhere: all of them, or the named ones.

Each can also be run alone, with options: python -m benchmarks.NAME --help
"""

import argparse
import subprocess
import sys

NAMES = (
    "crawl_cpu",
    "cores",
    "site_scale",
    "fleet_scale",
    "simhash_speed",
    "store_scale",
    "rule_lookup",
    "frontier_memory",
    "wall_time",
    "stalls",
    "page_size",
    "startup",
    "sizing",
    "log_scale",
    "search_speed",
    "review_scale",
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := sorted(set(names) - set(NAMES)):
        parser.error(f"no benchmark {unknown[0]}; choose from {', '.join(NAMES)}")
    failed = []
    for name in names:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}"]).returncode:
            failed.append(name)
    if failed:
        raise SystemExit(f"\nNot measured: {', '.join(failed)}")


main()
