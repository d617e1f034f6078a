import json
import subprocess
import sys

import numpy as np
import pytest

from zxell_model.corpus import open_corpus
from zxell_model.errors import Blocked
from zxell_model.shard_format import read_index

FILES = ["train_002.bin", "val_000.bin", "train_000.langs.u8", "val_000.langs.u8", "tokenizer.model"]


@pytest.mark.parametrize("name", [*FILES, "shards_index.json"])
@pytest.mark.parametrize("damage", ["delete", "flip", "truncate"])
def test_a_damaged_file_is_refused_until_it_is_mended(shards, name, damage):
    path = shards / name
    content = path.read_bytes()
    if damage == "delete":
        path.unlink()
    else:
        path.write_bytes(content[:-2] if damage == "truncate" else bytes([content[0] ^ 1]) + content[1:])
    with pytest.raises(Blocked, match=name):
        open_corpus(shards)
    path.write_bytes(content)
    assert open_corpus(shards).index == read_index(shards)


def test_shards_of_an_earlier_layout_are_not_read(shards, write_shards, articles):
    write_shards(shards, train_000=articles(2))
    assert (shards / "train_002.bin").exists()
    assert [shard.record.name for shard in open_corpus(shards).shards] == ["train_000.bin"]


def test_a_rebuild_does_not_disturb_an_open_corpus(shards, corpus, write_shards, articles):
    before = [np.fromfile(shards / shard.record.name, "<u2").tolist() for shard in corpus.shards]
    write_shards(shards, train_000=articles(1, seed=7), val_000=[])
    (shards / "train_002.bin").unlink()
    assert [shard.tokens.tolist() for shard in corpus.shards] == before


def strip_to_the_bare_format(shards):
    records = [record.model_dump(exclude={"langs_sha256"}) for record in read_index(shards).shards]
    (shards / "shards_index.json").write_text(json.dumps({"shards": records}))
    for path in shards.glob("train_*.langs.u8"):
        path.unlink()


def test_a_folder_from_other_tools_opens(shards, corpus):
    strip_to_the_bare_format(shards)
    bare = open_corpus(shards)
    assert (bare.index.vocab_size, bare.index.tokenizer_sha256) == (256, corpus.index.tokenizer_sha256)
    assert bare.of_split("val")[0].languages.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]


@pytest.mark.parametrize("name", ["tokenizer.model", "val_000.langs.u8"])
def test_files_without_a_listed_hash_must_still_make_sense(shards, name):
    strip_to_the_bare_format(shards)
    (shards / name).write_bytes(b"nonsense")
    with pytest.raises(Blocked, match=name):
        open_corpus(shards)


def test_a_tokenizer_too_small_for_the_shards_is_refused(shards, write_shards):
    strip_to_the_bare_format(write_shards(shards, train_000=[("en", [5, 256])]))
    with pytest.raises(Blocked, match="beyond the 256 pieces"):
        open_corpus(shards)


def test_settings_runs_and_corpus_import_no_torch():
    script = "import sys, zxell_model.corpus, zxell_model.runs, zxell_model.settings; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
