import pickle
import subprocess

import numpy as np
import pytest

from tests.commands import invoke
from zxell_assets.share.export import formats
from zxell_model.errors import BadInput, Blocked


def export(built, trainer):
    invoke("export-shards", trainer, "out", "-C", built.path)
    folder = built.path / "out"
    subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=folder, check=True)
    assert (folder / "tokenizer.model").read_bytes() == built.shard_bytes()["tokenizer.model"]
    return folder


def articles(built, split):
    return [[*ids, 2] for ids in built.encoded(split)]


def test_nanogpt_gets_one_file_a_split_and_the_vocabulary_size(built):
    folder = export(built, "nanoGPT")
    assert pickle.loads((folder / "meta.pkl").read_bytes())["vocab_size"] == 1200
    for split in ("train", "val"):
        assert np.array_equal(np.memmap(folder / f"{split}.bin", np.uint16), np.concatenate(articles(built, split)))


def test_llmc_gets_each_shard_behind_its_header(built):
    paths = sorted(export(built, "llm.c").glob("*.bin"))
    assert len(paths) == 4
    for path in paths:
        tokens = built.shard_bytes()[path.name]
        assert np.fromfile(path, np.int32, 256).tolist() == [20240520, 1, len(tokens) // 2, *[0] * 253]
        assert path.read_bytes()[1024:] == tokens


def test_a_shard_that_llmc_could_not_seek_through_is_cut(built, monkeypatch):
    assert 1024 + 2 * formats._LLMC_MOST_TOKENS < 2**31
    monkeypatch.setattr(formats, "_LLMC_MOST_TOKENS", 30_000)
    parts = [path.read_bytes() for path in sorted(export(built, "llm.c").glob("train_000*.bin"))]
    assert len(parts) > 1 and all(np.frombuffer(part, np.int32, 3)[2] == len(part[1024:]) // 2 for part in parts)
    assert b"".join(part[1024:] for part in parts) == built.shard_bytes()["train_000.bin"]


def test_megatrons_index_points_at_every_article(built):
    folder = export(built, "megatron")
    for split in ("train", "val", "test"):
        expected, tokens = articles(built, split), np.fromfile(folder / f"{split}.bin", "<u2")
        with (folder / f"{split}.idx").open("rb") as file:
            assert file.read(18) == b"MMIDIDX\0\0" + b"\1\0\0\0\0\0\0\0" + b"\x08"
            sequences, documents = np.fromfile(file, "<u8", 2).tolist()
            lengths, pointers = np.fromfile(file, "<i4", sequences), np.fromfile(file, "<i8", sequences)
            assert np.fromfile(file, "<i8").tolist() == list(range(documents)) == list(range(len(expected) + 1))
        assert [tokens[at // 2 :][:size].tolist() for at, size in zip(pointers, lengths, strict=True)] == expected


def test_nothing_is_overwritten_and_nothing_uncertified_leaves(built):
    with pytest.raises(BadInput, match="not empty"):
        invoke("export-shards", "nanogpt", "news", "-C", built.path)
    with pytest.raises(BadInput, match="nanogpt, llm"):
        export(built, "gpt")
    (built.shards_dir / "train_000.bin").write_bytes(b"\2\0")
    with pytest.raises(Blocked, match="no certificate"):
        export(built, "megatron")
    assert sorted(path.name for path in built.path.iterdir()) == ["data", "news", "zxell.toml"]
