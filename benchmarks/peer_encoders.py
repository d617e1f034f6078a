"""For an interpreter with gigatoken and tokenizers: peer_encoders.py NAME TEXTS.jsonl TOKENIZER.

Prints the CPU seconds of encoding on one thread, without loading, and the number of tokens.
"""

import json
import sys
import time
from itertools import batched
from pathlib import Path

import gigatoken
import tokenizers

_TEXTS_AT_ONCE = 5000

name, path, model = sys.argv[1:]
batches = list(batched(map(json.loads, Path(path).read_text().splitlines()), _TEXTS_AT_ONCE, strict=False))
if name == "gigatoken":
    encoder, batches = gigatoken.Tokenizer.from_sentencepiece(model), [[t.encode() for t in b] for b in batches]
    start = time.process_time()
    encoded = [encoder.encode_batch(batch, parallel=False) for batch in batches]
else:
    tokenizers.set_max_threads(1)
    encoder, start = tokenizers.Tokenizer.from_file(model).compile(), time.process_time()
    encoded = [encoder.encode_batch(list(batch)) for batch in batches]
print(time.process_time() - start, sum(len(ids) for batch in encoded for ids in batch))
