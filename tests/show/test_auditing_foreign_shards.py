import json
import random

import numpy as np
import pytest

from tests.commands import attempt, invoke
from tests.projects import news
from zxell_assets.demo.dumps import as_ruby_dump
from zxell_model.errors import BadInput
from zxell_model.files import sha256_of

LANGUAGES = ["en", "de", "fr", "ja"]


@pytest.fixture
def shards(built, tmp_path):
    """Writes shards as a user's own script would: a language file for val alone, and an index of bare records."""
    folder, tokenizer = tmp_path / "foreign", built.tokenizer()
    folder.mkdir()

    def write(train, val, index=True):
        records = []
        for split, rows in {"train": train, "val": val}.items():
            path, encoded = folder / f"{split}_000.bin", [[*tokenizer.encode(row["content"]), 2] for row in rows]
            np.concatenate(encoded).astype("<u2").tofile(path)
            langs = {}
            for row, ids in zip(rows, encoded, strict=True):
                langs[row["lang"]] = langs.get(row["lang"], 0) + len(ids)
            counts = {"tokens": sum(langs.values()), "docs": len(rows), "langs": langs}
            records.append({"name": path.name, "split": split, "sha256": sha256_of(path), **counts})
        if index:
            (folder / "shards_index.json").write_text(json.dumps({"shards": records}))
            (folder / "val_000.langs.u8").write_bytes(bytes(LANGUAGES.index(row["lang"]) for row in val))
        return folder

    return write


def failures(folder, built, *options):
    result = attempt("audit", folder, "--tokenizer", built.shards_dir / "tokenizer.model", "--json", *options)
    failed = {check["name"]: check["message"] for check in json.loads(result.stdout)["checks"] if not check["passed"]}
    assert getattr(result.exception, "exit_status", 0) == (3 if failed else 0)
    return failed


def with_dumps(rows, every):
    rng = random.Random(0)
    for row in [row for row in rows if row["lang"] == "en"][::every]:
        row["content"] = as_ruby_dump(row["title"], row["content"].split("\n"), rng)
    return rows


@pytest.mark.parametrize("index", [True, False])
def test_clean_shards_pass_and_the_incident_fails(shards, built, index):
    assert failures(shards(news(), news(30, 1), index), built) == {}
    failed = failures(shards(with_dumps(news(), 60), with_dumps(news(30, 1), 15), index), built)
    assert "unlabelled in train" in failed["token_zlib_ratio"]
    assert ("en in val" if index else "unlabelled in val") in failed["token_zlib_ratio"]
    assert '"type"=>"image"' in failed["token_zlib_ratio"]


def test_our_own_shards_pass_with_no_options(built):
    assert "FAILED" not in invoke("audit", built.shards_dir)


def test_a_val_of_one_language_fails(shards, built):
    folder = shards(news(), [row for row in news(30, 1) if row["lang"] == "ja"])
    assert "val has no" in failures(folder, built)["every_language_held_out"]


@pytest.mark.parametrize(
    ("name", "change", "check"),
    [
        ("train_111.bin", lambda content: b"\x09\x00\x02\x00", "no_leftovers"),
        ("train_000.bin", lambda content: bytes([content[0] ^ 1]) + content[1:], "sha256"),
        ("train_000.bin", lambda content: b"\xff\xff" + content, "ids_in_vocabulary"),
        ("train_000.bin", lambda content: content.replace(b"\x02\x00", b"\x01\x00"), "articles_delimited"),
        ("train_000.bin", lambda content: None, "complete_set"),
        ("val_000.langs.u8", lambda content: content[1:], "language_files"),
    ],
)
def test_faults_of_the_files_are_named(shards, built, name, change, check):
    path = shards(news(30), news(30, 1)) / name
    path.touch()
    content = change(path.read_bytes())
    path.unlink() if content is None else path.write_bytes(content)
    assert check in failures(path.parent, built)


def test_limits_can_be_set_and_mistakes_are_named(shards, built, tmp_path):
    folder = shards(news(), news(30, 1))
    assert "token_length_gap" in failures(folder, built, "--set", "gate.max_length_gap=1")
    with pytest.raises(BadInput, match="--tokenizer"):
        invoke("audit", folder)
    with pytest.raises(BadInput, match="not a SentencePiece model"):
        invoke("audit", folder, "--tokenizer", folder / "val_000.bin")
    with pytest.raises(BadInput, match="no such file or folder"):
        invoke("audit", tmp_path / "nowhere")
