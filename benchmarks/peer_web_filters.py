"""datatrove's web filters as FineWeb sets them, for an interpreter that has it: peer_web_filters.py < TEXTS.json

Prints, for each filter, its CPU seconds and its reason for each text that it drops.
"""

import json
import sys
import time

from datatrove.data import Document
from datatrove.pipeline import filters

texts, results = json.load(sys.stdin), {}
for name, peer in {
    "Gopher repetition": filters.GopherRepetitionFilter(),
    "Gopher quality": filters.GopherQualityFilter(),
    "C4": filters.C4QualityFilter(filter_no_terminal_punct=False),
    "FineWeb": filters.FineWebQualityFilter(),
}.items():
    peer.filter(Document(texts[0], ""))  # Loads its word splitter.
    start = time.process_time()
    verdicts = [peer.filter(Document(text, "")) for text in texts]
    reasons = {row: verdict[1] for row, verdict in enumerate(verdicts) if verdict is not True}
    results[name] = time.process_time() - start, reasons
print(json.dumps(results))
