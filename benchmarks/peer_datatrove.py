"""datatrove doing the same job, for an interpreter that has it: peer_datatrove.py STEP TEXTS.jsonl OUT [TOKENIZER].

Prints the CPU seconds of the step alone, without imports or any cost that does not grow with the text.
"""

import json
import sys
import time
from pathlib import Path

from datatrove.data import Document
from datatrove.pipeline.dedup import MinhashDedupSignature
from datatrove.pipeline.filters import GopherRepetitionFilter
from datatrove.pipeline.tokens import DocumentTokenizer

step, texts, out, *tokenizer = sys.argv[1:]
documents = [Document(json.loads(line), str(n)) for n, line in enumerate(Path(texts).read_text().splitlines())]
steps = {
    "filter": lambda documents: list(GopherRepetitionFilter().run(documents)),
    "minhash": lambda documents: MinhashDedupSignature(out).run(documents),
    "tokenizer": lambda documents: DocumentTokenizer(out, tokenizer_name_or_path=tokenizer[0], eos_token="</s>").run(
        iter(documents)
    ),
}
costs = []
for chosen in (documents[:2], documents[:2], documents):
    start = time.process_time()
    steps[step](chosen)
    costs.append(time.process_time() - start)
print(costs[2] - costs[1])
