"""Each way of launching in which Dagster, by itself, runs the assets behind a failed blocking check."""

import logging
import time

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.test_utils import InProcessTestWorkspaceLoadTarget, create_test_daemon_workspace_context
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._daemon.backfill import execute_backfill_iteration

from tests.incident import BROKEN_CHANNEL, NO_RESCUE, dumps
from tests.projects import Folder
from zxell_assets.defs.definitions import PROJECT_VARIABLE, definitions_of
from zxell_assets.defs.jobs import shard_range
from zxell_assets.project.graph import ancestors
from zxell_model.errors import Blocked

pytestmark = pytest.mark.xdist_group("gate")
CHECKPOINT = "s_baseline_checkpoint"
BEHIND_THE_GATE = ["unique_articles", "split_boundaries", "tokenizer", "tokenized_shards", "shard_index", CHECKPOINT]
GRAPH = ["raw_articles", "cleaned_articles", *BEHIND_THE_GATE]


@pytest.fixture
def folder(tmp_path):
    folder = Folder.create(tmp_path / "project", clean=NO_RESCUE)
    folder.write("incident", dumps())
    return folder


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral() as instance:
        yield instance


def mend(folder):
    (folder.path / "news" / "incident.jsonl").unlink()


def products(folder):
    """Which of the things that contaminated data must never become are on the disk."""
    patterns = {"tokenizer": "*.model", "shard": "*.bin", "checkpoint": "*.safetensors"}
    return {kind for kind, pattern in patterns.items() if any((folder.path / "data").rglob(pattern))}


def assert_recovered(folder):
    assert products(folder) == {"tokenizer", "shard", "checkpoint"}
    assert not any("=>" in text for text in folder.decoded())


def materialize(folder, instance, assets, checks=None):
    job = definitions_of(folder.open()).resolve_job_def("everything")
    job = job.get_subset(asset_selection={dg.AssetKey(asset) for asset in assets}, asset_check_selection=checks)
    tags = shard_range("train_000", "test_000") if "tokenized_shards" in assets else {}
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    return job.execute_in_process(quiet, instance=instance, raise_on_error=False, tags=tags)


def made(result):
    return {event.asset_key.to_user_string() for event in result.get_asset_materialization_events()}


def refusals(result):
    failures = result.get_step_failure_events()
    return {event.step_key: event.step_failure_data.user_failure_data.description for event in failures}


def test_the_same_run_stops_at_the_gate(folder, instance):
    result = materialize(folder, instance, GRAPH)

    assert made(result) == {"raw_articles"}
    assert BROKEN_CHANNEL in refusals(result)["cleaned_articles"]
    assert "arrow_count" in {check.check_name for check in result.get_asset_check_evaluations() if not check.passed}
    assert not products(folder)

    mend(folder)
    assert made(materialize(folder, instance, GRAPH)) == set(GRAPH)
    assert_recovered(folder)


def test_a_selection_that_skips_a_middle_asset_is_refused(folder, instance):
    selection = [asset for asset in GRAPH if asset != "unique_articles"]
    result = materialize(folder, instance, selection)

    assert made(result) == {"raw_articles"}
    assert "has no certificate" in refusals(result)["split_boundaries"]
    assert not products(folder)

    mend(folder)
    assert materialize(folder, instance, GRAPH[:3]).success
    assert materialize(folder, instance, selection).success
    assert_recovered(folder)


def test_each_downstream_asset_alone_is_refused(folder, instance):
    materialize(folder, instance, GRAPH[:2])

    for asset in BEHIND_THE_GATE:
        refusal = refusals(materialize(folder, instance, [asset]))[asset]
        assert "cleaned_articles has no certificate" in refusal and BROKEN_CHANNEL in refusal
    assert not products(folder)

    mend(folder)
    for asset in GRAPH:
        assert materialize(folder, instance, [asset]).success
    assert_recovered(folder)


def test_what_passed_earlier_is_no_way_around_a_check_that_fails_now(built, instance):
    shards = built.shard_bytes()
    built.configure(clean=NO_RESCUE)
    built.write("incident", dumps())
    materialize(built, instance, GRAPH[:2])

    for asset in BEHIND_THE_GATE:
        with pytest.raises(Blocked, match=BROKEN_CHANNEL):
            built.run(only=asset)
    assert built.shard_bytes() == shards
    assert "checkpoint" not in products(built)


def test_a_backfill_fails_and_says_so(folder, tmp_path, monkeypatch):
    monkeypatch.setenv(PROJECT_VARIABLE, str(folder.path))
    origin = InProcessCodeLocationOrigin(LoadableTargetOrigin(module_name="zxell_assets.defs.definitions"))
    launcher = {"module": "dagster._core.launcher.sync_in_memory_run_launcher", "class": "SyncInMemoryRunLauncher"}
    coordinator = {"module": "dagster._core.run_coordinator", "class": "DefaultRunCoordinator"}
    overrides = {"run_launcher": launcher, "run_coordinator": coordinator, "telemetry": {"enabled": False}}
    with (
        dg.instance_for_test(overrides, temp_dir=str(tmp_path)) as instance,
        create_test_daemon_workspace_context(InProcessTestWorkspaceLoadTarget(origin), instance) as workspace,
    ):

        def backfill(name, assets):
            instance.add_backfill(
                PartitionBackfill.from_asset_partitions(
                    backfill_id=name,
                    asset_graph=workspace.create_request_context().asset_graph,
                    partition_names=None,
                    all_partitions=True,
                    asset_selection=[dg.AssetKey(asset) for asset in assets],
                    backfill_timestamp=time.time(),
                    tags={},
                    dynamic_partitions_store=instance,
                    title=None,
                    description=None,
                    run_config=None,
                )
            )
            for _ in range(10):
                errors = list(filter(None, execute_backfill_iteration(workspace, logging.getLogger(__name__))))
                assert not errors, errors[0].to_string()
                if (status := instance.get_backfill(name).status) != BulkActionStatus.REQUESTED:
                    return status

        assert backfill("whole", GRAPH) == BulkActionStatus.COMPLETED_FAILED
        assert backfill("shards", GRAPH[-3:]) == BulkActionStatus.COMPLETED_FAILED
        assert not products(folder)

        mend(folder)
        assert backfill("mended", GRAPH) == BulkActionStatus.COMPLETED_SUCCESS
    assert_recovered(folder)


def test_eager_automation_stops_at_the_gate(folder, instance):
    project, cursor = folder.open(), None
    eager = dg.Definitions(
        assets=[
            asset.map_asset_specs(
                lambda spec: spec.replace_attributes(automation_condition=dg.AutomationCondition.eager())
            )
            for asset in definitions_of(project).assets
            if asset.key.to_user_string() in [*ancestors(project, CHECKPOINT), CHECKPOINT]
        ],
        resources=definitions_of(project).resources,
    )

    def run_what_is_requested():
        nonlocal cursor
        tick = dg.evaluate_automation_conditions(eager, instance, dg.AssetSelection.assets(*GRAPH[1:]), cursor=cursor)
        cursor = tick.cursor
        requested = [asset for asset in GRAPH if tick.get_num_requested(dg.AssetKey(asset))]
        # A run for each, so that no failure can stop the next.
        return {asset: materialize(folder, instance, [asset]).success for asset in requested}

    def settle():
        outcomes = {}
        while latest := run_what_is_requested():
            outcomes |= latest
        return outcomes

    assert not settle()
    materialize(folder, instance, ["raw_articles"])
    outcomes = settle()
    assert "cleaned_articles" in outcomes and not any(outcomes.values())

    # The UI lets anyone report a materialization that never was.
    instance.report_runless_asset_event(dg.AssetMaterialization("cleaned_articles"))
    outcomes = settle()
    assert "unique_articles" in outcomes and not any(outcomes.values())
    assert not products(folder)

    mend(folder)
    materialize(folder, instance, ["raw_articles"])
    assert settle() == dict.fromkeys(GRAPH[1:], True)
    assert_recovered(folder)


def test_no_check_of_the_gate_can_be_left_out_of_the_selection(folder, instance):
    graph = definitions_of(folder.open()).resolve_asset_graph()
    checks = {check for check in graph.asset_check_keys if check.asset_key.to_user_string() in GRAPH}
    gate = {check for check in checks if check.asset_key == dg.AssetKey("cleaned_articles")}

    for left_out in (checks, gate, {check for check in gate if check.name == "arrow_count"}):
        with pytest.raises(dg.DagsterInvalidSubsetError, match="does not support subsetting"):
            materialize(folder, instance, GRAPH, checks - left_out)
    assert made(materialize(folder, instance, GRAPH, checks)) == {"raw_articles"}
    assert not products(folder)

    mend(folder)
    assert materialize(folder, instance, GRAPH, checks).success
    assert_recovered(folder)
