import os
import threading

import pytest

from tests.commands import invoke
from tests.projects import news
from zxell_assets.store.building import materialize
from zxell_assets.store.garbage import find_garbage, remove_garbage
from zxell_assets.store.manifests import Outcome, read_manifest
from zxell_assets.store.parts import every_file, store_of
from zxell_model.errors import Blocked


def files_of(folder):
    return {path for path in folder.path.rglob("*") if path.is_file() and "dagster" not in path.parts}


def test_old_parts_are_shown_first_then_freed_and_nothing_is_rebuilt(built):
    assert "nothing to free" in invoke("gc", "-C", built.path)
    old = read_manifest(store_of(built.open()), "raw_articles").files["articles"][0]
    built.write("archive", news()[:-8])
    built.run()
    before, shards = files_of(built), built.shard_bytes()

    assert "raw parts" in invoke("gc", "-C", built.path)
    assert old.path in invoke("gc", "--dry-run", "--yes", "-C", built.path)
    assert files_of(built) == before
    assert "Freed" in invoke("gc", "--yes", "-C", built.path)
    assert store_of(built.open()).path_of(old) in before - files_of(built)

    assert "nothing to free" in invoke("gc", "-C", built.path)
    assert "as it was written" in invoke("verify", "-C", built.path)
    assert not any(built.run().values())
    assert built.shard_bytes() == shards
    assert built.query("SELECT count(content) FROM raw_articles") == [(len(news()) - 8,)]
    # The surviving task records still spare the next run from reading the first file again.
    store = store_of(built.open())
    part = store.path_of(read_manifest(store, "raw_articles").files["articles"][0])
    inode = part.stat().st_ino
    built.write("more", news(3, seed=1))
    built.run("raw_articles")
    assert part.stat().st_ino == inode


def test_the_last_certified_state_survives_a_blocked_run(built):
    store = store_of(built.open())
    built.write("archive", [{**row, "content": '{"w"=>1, "h"=>2, "x"=>3} ' * 99} for row in news()[:40]] + news()[40:])
    with pytest.raises(Blocked):
        built.run("shard_index", "clean.rescue_dumps=false")
    assert "Freed" in invoke("gc", "--yes", "-C", built.path)
    for last_passed in (True, False):
        manifest = read_manifest(store, "cleaned_articles", last_passed=last_passed)
        assert all(map(store.intact, every_file(manifest.files)))


def test_leftovers_go_and_all_that_is_not_the_stores_own_stays(built):
    part, data = "0" * 32 + ".parquet", built.path / "data"
    going = ["store/raw/.a.unfinished", "shards/.b.unfinished", f"store/scratch-x/{part}", ".old.unfinished"]
    staying = [".young.unfinished", "runs/S/.c.unfinished", f"store/translations/{part}", f"translations/{part}"]
    staying += ["store/raw/notes.txt", "shards/mine.bin", "source.jsonl"]
    for name in going + staying:
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        (data / name).write_text("x")
    os.utime(data / ".old.unfinished", (0, 0))
    before = files_of(built)
    invoke("gc", "--yes", "-C", built.path)
    assert before - files_of(built) == {data / name for name in going}


def test_what_a_build_without_the_lock_has_written_so_far_is_spared(built):
    project = built.open()
    old = store_of(project).path_of(store_of(project).put("ledger", ".txt", b"old"))
    os.utime(old, (0, 0))

    def build(project, upstream):
        fresh = store_of(project).put("ledger", ".txt", b"fresh")
        (store_of(project).folder / "scratch-busy").mkdir()
        invoke("gc", "--yes", "-C", built.path)
        assert (store_of(project).folder / "scratch-busy").exists()
        return Outcome({"checkpoint": [fresh]}, {})

    assert materialize(project, "s_baseline_checkpoint", build, hold_lock=False).rebuilt
    assert not old.exists()
    assert [garbage.path.name for garbage in find_garbage(store_of(project))] == ["scratch-busy"]


def test_a_damaged_manifest_stops_it(built):
    (built.path / "data/store/manifests/raw_articles.passed.json").write_text("{}")
    with pytest.raises(Blocked, match="zxell verify"):
        invoke("gc", "--yes", "-C", built.path)


def test_it_waits_for_a_run_and_spares_what_that_run_came_to_need(built):
    store = store_of(built.open())
    manifests = {path: path.read_bytes() for path in store.folder.glob("manifests/*")}
    before = files_of(built)
    with store.locked():
        for path in manifests:
            path.unlink()
        collector = threading.Thread(target=remove_garbage, args=(store_of(built.open()), shown := find_garbage(store)))
        collector.start()
        collector.join(0.3)
        assert shown
        assert collector.is_alive()
        for path, content in manifests.items():
            path.write_bytes(content)
    collector.join()
    assert files_of(built) == before
