"""Our web filters beside datatrove's on the same English pages: how often they agree, and their CPU time."""

import argparse
import json
import subprocess
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa

from zxell_assets.steps.articles import BODY_ONLY, as_articles, repaired
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding
from zxell_assets.steps.web import c4, fineweb, gopher

FILTERS = {
    "Gopher repetition": [gopher.repetition],
    "Gopher quality": [gopher.quality],
    "C4": [c4.cut_policy_lines, c4.detect],
    "FineWeb": [fineweb.detect],
}


def dropped_by_each(batch: Batch) -> dict[str, dict[int, str]]:
    """For each filter, a reason for each row that it drops whole."""
    return {
        name: {
            found.row: found.name
            for step in steps
            for found in step.run(batch)
            if isinstance(found, Finding) and not found.span
        }
        for name, steps in FILTERS.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path, help="JSON Lines with a `text` each.")
    parser.add_argument("datatrove", metavar="PYTHON", help="One with datatrove[processing] and spacy.")
    options = parser.parse_args()
    pages = pa.array([json.loads(line)["text"] for line in options.pages.open(encoding="utf-8")], pa.large_string())
    for _ in range(2):  # The first round loads the compiled code.
        batch, start = repaired(as_articles(pages, "en"), BODY_ONLY, "web"), time.process_time()
        ours, seconds = dropped_by_each(batch), time.process_time() - start
    command = [options.datatrove, Path(__file__).with_name("peer_web_filters.py")]
    texts = json.dumps(batch.texts.to_pylist()).encode()
    peers = json.loads(subprocess.run(command, input=texts, check=True, stdout=subprocess.PIPE).stdout)
    for name, (_, reasons) in peers.items():
        theirs = {int(row): reason for row, reason in reasons.items()}
        print(f"{name}: {1 - len(ours[name].keys() ^ theirs.keys()) / len(pages):.1%} of {len(pages)} pages alike")
        for who, own, other in (("zxell", ours[name], theirs), ("datatrove", theirs, ours[name])):
            print(f"  {who} drops {len(own)}, and alone", dict(Counter(own[row] for row in own.keys() - other.keys())))
    print(f"zxell is {sum(cost for cost, _ in peers.values()) / seconds:.0f} times as fast")


if __name__ == "__main__":
    main()
