import numpy as np
import pytest

from tests.commands import attempt, invoke
from tests.projects import news
from zxell_assets.store.certificates import certified
from zxell_assets.store.manifests import Manifest, read_manifest, stored_manifests
from zxell_assets.store.parts import Stored, every_file, store_of
from zxell_assets.store.sealed import read_sealed
from zxell_model.files import sha256_of, write_atomically
from zxell_model.presets import PRESETS
from zxell_model.runs import RunState, write_run, write_trained_on


def rot(folder, paths):
    """Flips a byte as a disk does: for all that the store knows, the files are the ones that it has hashed."""
    store = store_of(folder.open())
    manifests = [Manifest.model_validate(read_sealed(path)) for path in stored_manifests(store)]
    known = [stored for manifest in manifests for stored in every_file(manifest.files)]
    known.append(Stored(*read_sealed(store.folder / "catalog.json")["file"]))
    for path in paths:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    with store.locked():
        store.trust(stored for stored in known if store.path_of(stored) in paths)


def damage(folder):
    result = attempt("verify", "-C", folder.path)
    assert getattr(result.exception, "exit_status", 0) == 3
    return result.stdout


def test_a_flipped_byte_in_every_kind_of_file_is_found_and_the_next_run_mends_it(built):
    data, shards = built.path / "data", built.shard_bytes()
    paths = [min(kind.iterdir()) for kind in data.glob("store/*/")]
    paths += [data / "zxell.duckdb", data / "store/manifests/tokenizer.passed.json"]
    paths += [data / "shards" / name for name in ("train_001.bin", "val_000.langs.u8", "shards_index.json")]
    rot(built, paths)
    (data / "shards/test_000.bin").unlink()
    shown = damage(built)
    assert [path for path in paths if str(path.relative_to(built.path)) not in shown] == []
    assert "shards/test_000.bin is missing: rebuild shard_index" in shown
    built.run()
    assert built.shard_bytes() == shards
    assert "as it was written" in invoke("verify", "-C", built.path)


@pytest.mark.parametrize(("pattern", "asset"), [("store/raw/*", "raw_articles"), ("shards/val*.bin", "shard_index")])
def test_damage_that_a_run_cannot_see_is_mended_after_verify(built, pattern, asset):
    shards = built.shard_bytes()
    rot(built, list((built.path / "data").glob(pattern)))
    assert asset in certified(built.open(), "shard_index")
    assert f"rebuild {asset}" in damage(built)
    assert any(built.run().values())
    assert built.shard_bytes() == shards
    assert "as it was written" in invoke("verify", "-C", built.path)


def test_files_that_a_later_build_replaced_are_no_damage_and_a_spoilt_spare_is_removed(built):
    store = store_of(built.open())
    spare = store.path_of(read_manifest(store, "raw_articles").files["articles"][0])
    built.write("archive", news()[:-8])
    built.run("tokenized_shards")
    assert "as it was written" in invoke("verify", "-C", built.path)
    rot(built, [spare])
    assert "not needed" in damage(built)
    assert "as it was written" in invoke("verify", "-C", built.path)


def test_a_damaged_run_is_named_and_left_where_it_is(built):
    run = built.open().runs_dir / "first"
    write_atomically(run / "model.safetensors", b"weights")
    hashes = {
        "checkpoint_sha256": sha256_of(run / "model.safetensors"),
        "trained_on_sha256": write_trained_on(run, np.arange(3)),
        "tokenizer_sha256": None,
    }
    sizes = {"shape": PRESETS["tiny"], "vocab_size": 1200, "parameters": 1, "steps": 1}
    write_run(RunState(folder=run, data_fingerprint="", settings={}, **hashes, **sizes))
    assert "as it was written" in invoke("verify", "-C", built.path)
    rot(built, [run / "model.safetensors", run / "trained_on.u64"])
    assert damage(built).count(f"move data/runs/{run.name} away") == 2
    assert (run / "model.safetensors").exists()
