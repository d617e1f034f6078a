import json
import sysconfig
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from zxell_assets.tokens.tokenizer.encoding import Encoder
from zxell_assets.tokens.tokenizer.training import count_words, train_model
from zxell_model.tokenizer_json import tokenizer_json

VOCABULARY = 4000
FILES = [path.read_text(encoding="utf-8") for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]
SAMPLE, HELD_OUT = [*FILES[::2], "\tif a:\r\n\t\tb\x00\x0c\ufdd0\r\n" * 500], FILES[1::6]


@pytest.fixture(scope="module")
def encoder():
    return Encoder(train_model(count_words(pa.array(SAMPLE, pa.large_string())), VOCABULARY))


def ids_of(encoder, texts):
    tokens, counts = encoder.encode(pa.array(texts, pa.large_string()))
    return [ids.tolist() for ids in np.split(tokens, np.cumsum(counts)[:-1])]


def test_code_costs_little_more_than_with_a_byte_level_bpe(encoder):
    peer = ByteLevelBPETokenizer()
    peer.train_from_iterator(SAMPLE, VOCABULARY, show_progress=False)
    assert encoder.reference.get_piece_size() == VOCABULARY
    assert sum(map(len, ids_of(encoder, HELD_OUT))) <= 1.1 * sum(len(each.ids) for each in peer.encode_batch(HELD_OUT))
    assert len(encoder.reference.encode("\n        ")) == 1


def test_it_stays_lossless(encoder):
    texts = [*HELD_OUT[:3], " ", "\n", "  a \t\r\n\n ", "▁ a▁▁b ▁", "\ufdd0\ufdd1\x00", " " * 5000]
    assert encoder.reference.decode(ids_of(encoder, texts)) == texts


def test_the_exported_tokenizer_gives_the_same_ids(encoder):
    exported = Tokenizer.from_str(json.dumps(tokenizer_json(encoder.reference.serialized_model_proto())))
    texts = [text[:5000] for text in (*HELD_OUT, SAMPLE[-1])]
    assert [each.ids for each in exported.encode_batch(texts)] == ids_of(encoder, texts)
