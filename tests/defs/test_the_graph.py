import os
import re
import subprocess
import sys

import dagster as dg
import pytest

from tests.conftest import ROOT
from tests.projects import Folder, news
from zxell_assets.defs.definitions import definitions_of
from zxell_assets.defs.instance import open_instance
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of

EDGES = {
    "raw_articles": set(),
    "cleaned_articles": {"raw_articles"},
    "unique_articles": {"cleaned_articles"},
    "split_boundaries": {"unique_articles"},
    "tokenizer": {"split_boundaries"},
    "tokenized_shards": {"split_boundaries", "tokenizer"},
    "shard_index": {"tokenized_shards"},
    "s_baseline_checkpoint": {"shard_index"},
    "model_report": {"s_baseline_checkpoint"},
}


def python(code, cwd, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "ZXELL_PROJECT"}
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_the_graph_has_these_edges_and_one_partition_for_each_shard(tmp_path):
    definitions = definitions_of(Folder.create(tmp_path, []).open())
    dg.Definitions.validate_loadable(definitions)
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}

    assert {name: {dep.asset_key.to_user_string() for dep in spec.deps} for name, spec in specs.items()} == EDGES
    assert all(spec.description for spec in specs.values())
    partitions = {name: spec.partitions_def.get_partition_keys() for name, spec in specs.items() if spec.partitions_def}
    assert partitions == {"tokenized_shards": ["train_000", "train_001", "val_000", "test_000"]}


@pytest.mark.xdist_group("gate")
def test_the_declared_checks_are_those_that_the_stages_return(built):
    built.run("model_report")
    project = built.open()

    for asset in definitions_of(project).assets:
        returned = read_manifest(store_of(project), asset.key.to_user_string()).checks
        assert {spec.name: spec.blocking for spec in asset.check_specs if spec.name != "certified"} == {
            c.name: c.blocking for c in returned
        }
        assert all(spec.description for spec in asset.check_specs)


def test_the_repositorys_workspace_loads_quietly_and_without_torch():
    code = """
import sys
from dagster._core.workspace.load import location_origins_from_yaml_paths
from dagster._core.definitions.reconstruct import ReconstructableRepository
[origin] = location_origins_from_yaml_paths(["workspace.yaml"])
repository = ReconstructableRepository.for_module(origin.loadable_target_origin.module_name, "defs").get_definition()
repository.load_all_definitions()
print(len(repository.assets_defs_by_key), sorted({"torch", "matplotlib", "transformers"} & set(sys.modules)))
"""
    done = python(code, ROOT)
    assert (done.stdout, done.stderr) == (f"{len(EDGES)} []\n", "")


def test_a_run_with_nothing_to_do_draws_nothing(built):
    code = """
import atexit, sys
from zxell_assets.cli.main import main
atexit.register(lambda: print("matplotlib" in sys.modules))
main()
"""
    built.run()
    written = (built.path / "data" / "report.html").stat().st_mtime_ns
    done = python(code, built.path, "run", "--until", "shard_index")

    assert "nothing was rebuilt" in done.stdout and done.stdout.endswith("False\n")
    assert (built.path / "data" / "report.html").stat().st_mtime_ns == written
    with dg.DagsterInstance.from_config(str(built.path / "data" / "dagster")) as instance:
        shown = instance.get_latest_materialization_event(dg.AssetKey("shard_index")).asset_materialization.metadata
    assert "data:image/png" in shown["compression"].value


def test_a_stage_tells_the_runs_log_how_far_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr("zxell_assets.defs.progress.SHORTEST_PAUSE_S", 0)
    folder = Folder.create(tmp_path)
    folder.write("more", news(seed=1))
    folder.run("raw_articles")
    with open_instance(folder.open()) as instance:
        messages = [entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id)]
    assert any(re.fullmatch(r"Reading sources: \d\d%, about 0:00:\d\d left", message) for message in messages)
