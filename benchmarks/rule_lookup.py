"""Time for a normal form under 10,000 rules on 1,000 hosts, against 10 rules on one host.

python -m benchmarks.rule_lookup
"""

import random
import time
from pathlib import Path

from dust import RuleSet
from dust.rules.files import format_rules, parse_rules
from dust.rules.notation import from_table

URLS = 30_000


def rule_set(hosts: int) -> RuleSet:
    """Each host has ten rules that no other has."""
    files = []
    for n in range(hosts):
        tables = [{"drop": f"t{n}x{k}", "path": f"/f{n}x{k}/**"} for k in range(5)]
        tables += [{"from": f"/old{n}x{k}/{{id}}", "to": f"/f{n}x{k}/{{id}}"} for k in range(5)]
        source = format_rules([f"h{n}.example"], [(from_table(table), "") for table in tables])
        files.append(parse_rules(source, Path("rules.toml")))
    return RuleSet(files)


def urls_for(hosts: int) -> list[str]:
    """In random order, and two in three are changed by a rule."""
    pick, urls = random.Random(0), []
    for page in range(URLS):
        n = pick.randrange(hosts)
        key = f"{n}x{pick.randrange(5)}"
        address = pick.choice([f"/f{key}/{page}?t{key}=1", f"/old{key}/{page}", f"/other/{page}"])
        urls.append(f"https://h{n}.example{address}")
    return urls


def seconds(rules: RuleSet, urls: list[str]) -> float:
    started = time.process_time()
    for url in urls:
        rules.normal_form(url)
    return time.process_time() - started


if __name__ == "__main__":
    cases = [(rule_set(hosts), urls_for(hosts)) for hosts in (1, 1000)]
    few, many = map(min, zip(*([seconds(*case) for case in cases] for _ in range(5)), strict=True))
    print(f"10 rules: {few / URLS * 1e6:.1f} µs a URL; 10,000 rules: {many / URLS * 1e6:.1f} µs")
    print(f"{many / few:.2f} times as long")
