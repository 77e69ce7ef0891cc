"""Large pages per second of wall time on two cores, against one. It needs Linux."""

import argparse
import os
import tempfile
from functools import partial
from statistics import median

from benchmarks.rig.crawlers import OURS, crawl
from benchmarks.rig.pages import manual
from tests.web import Site


def seconds(site, cores):
    """Of the whole command, and from its first request for a page to its last."""
    site.log.clear()
    with tempfile.TemporaryDirectory() as folder:
        confine = partial(os.sched_setaffinity, 0, cores)
        run = crawl(OURS, folder, preexec_fn=confine, url=f"{site.origin}/index.html")
    firsts = {asked.target: asked.at for asked in reversed(site.log)}.values()
    return run.usage.wall, max(firsts) - min(firsts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds, cores = parser.parse_args().rounds, sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise SystemExit("this needs two cores")
    site = Site(manual())
    pairs = [(seconds(site, cores[:1]), seconds(site, cores[:2])) for _ in range(rounds)]
    for n, name in enumerate(("The whole command", "From the first request to the last")):
        one, two = ([pair[side][n] for pair in pairs] for side in (0, 1))
        ratios = sorted(a / b for a, b in zip(one, two, strict=True))
        print(
            f"{name}: {median(ratios):.2f} times as fast ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
            f"{median(two):.1f} s against {median(one):.1f}"
        )
