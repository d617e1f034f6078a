"""The schedule and the sensors, tick by tick. test_ui_and_daemon.py has them under the daemon."""

import sys

import dagster as dg
import pytest

from tests.processes import started, wait_for
from tests.projects import Folder, news
from zxell_assets.defs.definitions import definitions_of
from zxell_assets.defs.instance import open_instance
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput

NIGHTLY = {"cron": "0 3 * * *"}


@pytest.fixture
def instance(built):
    built.configure(schedule=NIGHTLY)
    with open_instance(built.open()) as instance:
        yield instance


def scheduled(definitions, instance):
    context = dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
    return definitions.resolve_schedule_def("scheduled_update").evaluate_tick(context).run_requests


@pytest.mark.parametrize("cron", ["every night", "61 * * * *", "* * * *", "0 0 30 2 *", "* * * * * *"])
def test_a_bad_cron_is_refused(tmp_path, cron):
    with pytest.raises(BadInput, match=r"schedule\.cron: .* is not a cron expression"):
        Folder.create(tmp_path, [], schedule={"cron": cron}).run()


@pytest.mark.parametrize("zone", ["Mars/Olympus", "", "Europe", "+09:00"])
def test_a_bad_time_zone_is_refused(tmp_path, zone):
    with pytest.raises(BadInput, match=r"schedule\.timezone: .* is not a time zone"):
        Folder.create(tmp_path, [], schedule={**NIGHTLY, "timezone": zone}).open()


def test_the_ui_does_not_start_on_a_bad_cron(tmp_path):
    done = Folder.create(tmp_path, [], schedule={"cron": "nightly"}).zxell("ui", timeout=300)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1 and "'nightly' is not a cron expression" in done.stderr


@pytest.mark.parametrize("train", [False, True])
def test_training_starts_by_itself_only_if_asked_for(tmp_path, train):
    definitions = definitions_of(Folder.create(tmp_path, [], schedule={**NIGHTLY, "train": train}).open())
    for starter in (
        definitions.resolve_schedule_def("scheduled_update"),
        definitions.resolve_sensor_def("source_changes"),
    ):
        assets = definitions.resolve_job_def(starter.job_name).asset_layer.executable_asset_keys
        assert dg.AssetKey("shard_index") in assets
        assert (dg.AssetKey("s_baseline_checkpoint") in assets) == train


def test_the_sensor_waits_for_a_file_to_settle_and_follows_edits_to_the_sources(built, instance):
    built.run("raw_articles")
    definitions, cursor = definitions_of(built.open()), None

    def tick():
        nonlocal cursor
        context = dg.build_sensor_context(instance, cursor=cursor, definitions=definitions)
        result = definitions.resolve_sensor_def("source_changes").evaluate_tick(context)
        cursor = result.cursor
        return len(result.run_requests)

    assert [tick(), tick()] == [0, 0]
    built.write("growing", news(2, seed=1))
    assert tick() == 0
    grown = built.write("growing", news(4, seed=1))
    assert [tick(), tick(), tick()] == [0, 1, 0]

    (built.path / "more.jsonl").write_bytes(grown.read_bytes())
    built.configure(sources=[{"path": "news"}, {"path": "more.jsonl"}])
    assert [tick(), tick(), tick()] == [0, 1, 0]


def test_a_killed_run_alerts_once_and_does_not_hold_up_the_schedule(built, instance):
    definitions = definitions_of(built.open())
    [request] = scheduled(definitions, instance)
    code = f"""
from pathlib import Path
from zxell_assets.defs.definitions import Project, definitions_of
from zxell_assets.defs.instance import open_instance
project = Project.open(Path())
definitions_of(project).resolve_job_def("update_shards").execute_in_process(
    instance=open_instance(project), tags={dict(request.tags)}
)
"""
    with (
        store_of(built.open()).locked(),
        started([sys.executable, "-c", code], built.path / "run.log", cwd=built.path),
    ):
        wait_for(lambda: any(built.path.glob("data/dagster/live/*.started")), "the run")
        assert not scheduled(definitions, instance)

    assert scheduled(definitions, instance) and scheduled(definitions, instance)
    [run] = instance.get_runs()
    assert run.is_failure
    assert (built.path / "data" / "alerts.log").read_text().count("Its process was killed") == 1


def test_a_run_that_could_not_load_the_settings_alerts_once_with_the_cause(tmp_path):
    folder = Folder.create(tmp_path, [])
    sensor = definitions_of(folder.open()).resolve_sensor_def("crashed_runs")
    folder.configure(shards={"trian": 2})
    with dg.DagsterInstance.ephemeral() as instance:
        run = instance.add_run(dg.DagsterRun(job_name="update_shards"))
        context = dg.build_run_status_sensor_context(sensor.name, instance.report_run_failed(run), instance, run)
        sensor(context.for_run_failure())
        sensor(context.for_run_failure())

    assert (folder.path / "data" / "alerts.log").read_text().count("shards.trian is not a setting") == 1


def test_a_range_of_shards_is_backfilled_from_the_command_line(built):
    shards = built.shard_bytes()
    for name in ("train_000", "train_001", "val_000"):
        (built.shards_dir / f"{name}.bin").unlink()

    assert built.zxell("run", "--shards", "train_001..val_000").returncode == 0
    assert {path.stem for path in built.shards_dir.glob("*.bin")} == {"train_001", "val_000", "test_000"}
    built.run()
    assert built.shard_bytes() == shards
