"""Precision, recall and CPU time of the main text, for each type of page.

python -m benchmarks.main_text DATA

`benchmarks/rig/labelled_pages.py` says what the folder DATA holds. The shipped network was fitted
to these pages: `benchmarks.main_text_fit --folds` measures networks that were not.
"""

import argparse
import time
from pathlib import Path

from benchmarks.rig.labelled_pages import labelled_pages, print_scores
from fingerprints import Document
from fingerprints.reading.markup import parse_html


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    extracted, seconds = [], 0.0
    for page in labelled_pages(parser.parse_args().data):
        tree = parse_html(page.html)
        start = time.process_time()
        document = Document.from_tree(tree)
        seconds += time.process_time() - start
        extracted.append((page, document.text))
    print_scores(extracted)
    print(f"\n{1000 * seconds / len(extracted):.1f} ms of CPU time a page, after parsing")


if __name__ == "__main__":
    main()
