import json
import re
import subprocess
import sys
from dataclasses import replace

import dagster as dg
import numpy as np
import pytest
from transformers import AutoTokenizer
from typer.testing import CliRunner

from tests.projects import Folder, news
from zxell_assets.cli.main import app
from zxell_assets.defs.instance import open_instance
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.training.summaries import Described, lead_sentences
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked

TRAIN = {"preset": "tiny", "steps": 20, "batch_size": 4, "device": "cpu"}

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    rows = [{**row, "title": f"<b>|[x](y) {row['title']}"} for row in news()]
    folder = Folder.create(tmp_path_factory.mktemp("reported") / "project", rows, train={**TRAIN, "name": "first"})
    folder.run("model_report")
    return folder


def zxell(folder, *words):
    return CliRunner().invoke(app, [*map(str, words), "-C", str(folder.path)], catch_exceptions=False).stdout


def test_the_report_covers_every_article_of_val_and_test(reported):
    report = json.loads((reported.path / "data/runs/first/report.json").read_text())
    counts = reported.query("SELECT split, lang, count(*) FROM article_splits WHERE split != 'train' GROUP BY ALL")
    assert {(row["split"], row["lang"], row["articles"]) for row in report["scores"] if row["lang"] != "all"} == {
        *counts
    }
    source_bytes = reported.query(
        "SELECT u.lang, sum(strlen(text)) FROM unique_articles u JOIN article_splits USING (id) "
        "WHERE split = 'test' GROUP BY ALL"
    )
    assert {lang: score["bytes"] for lang, score in report["test"]["languages"].items()} == dict(source_bytes)
    assert [row["lang"] for row in report["samples"]] == ["de", "en", "fr", "ja"]
    assert all(0 <= row["model_chrf"] < row["lead_chrf"] < 100 for row in report["summaries"])
    held_out = {id_ for (id_,) in reported.query("SELECT id FROM article_splits WHERE split = 'test'")}
    assert set() < {entry["id"] for entry in report["written_summaries"]} <= held_out
    assert not any(reported.run("model_report").values())


def test_the_card_leads_back_to_the_sources_and_keeps_their_text_inert(reported):
    card = (reported.path / "data/runs/first/model_card.md").read_text()
    store = store_of(reported.open())
    for asset in ("raw_articles", "cleaned_articles", "shard_index", "s_baseline_checkpoint"):
        manifest = read_manifest(store, asset)
        assert manifest.content[:16] in card
        assert all(f"| {check.name} | " in card.replace("\\", "") for check in manifest.checks)
    assert "| archive.jsonl |" in card and "add_space_prefix=bool:false" in card
    assert str(reported.path) not in card
    assert r"\|\[x\](y)" in card
    assert not re.search(r"(?<!\\)<", card)


def test_progress_and_curves_reach_the_ui_before_the_run_ends(reported):
    with open_instance(reported.open()) as instance:
        seen = instance.fetch_observations(dg.AssetKey("s_baseline_checkpoint"), 100, ascending=True).records
        final = instance.get_latest_materialization_event(dg.AssetKey("model_report")).asset_materialization
    shown = [record.asset_observation.metadata for record in seen]
    assert {each["step"].value for each in shown} == {0, 4, 8, 10, 12, 16, 20}
    assert {"loss", "time_left", "curves", "val_perplexity_ja"} <= shown[4].keys()
    assert final.metadata["curves"].value.startswith("![curves](data:image/png")


def test_the_commands_evaluate_compare_sample_and_export(reported, tmp_path):
    project = reported.copy(tmp_path / "project")
    report = json.loads((project.path / "data/runs/first/report.json").read_text())
    assert (
        json.loads(zxell(project, "eval", "--split", "test", "--json"))["languages"]["ja"]
        == report["test"]["languages"]["ja"]
    )
    project.run("s_baseline_checkpoint", "train.name=second", "train.init_from=first", "train.steps=2")
    assert zxell(project, "compare").splitlines()[0].split() == ["val", "first", "second"]
    assert zxell(project, "eval").startswith("second at step 2")
    assert zxell(project, "sample", "Die Stadt", "--run", "first").startswith("Die Stadt")
    with pytest.raises(BadInput, match="The runs are first, second"):
        zxell(project, "sample", "--run", "third")

    zxell(project, "export", tmp_path / "out", "--run", "first")
    assert (tmp_path / "out/README.md").read_text().startswith("# first")
    assert AutoTokenizer.from_pretrained(tmp_path / "out")(project.decoded("test")).input_ids == project.encoded("test")

    (project.shards_dir / "val_000.bin").write_bytes(b"")
    with pytest.raises(Blocked, match="no certificate"):
        zxell(project, "eval")


def test_dumps_that_get_past_the_gate_stop_the_run_and_are_named(built, monkeypatch):
    corpus, tokenizer, planted = open_corpus(built.shards_dir), built.tokenizer(), []
    dump = tokenizer.encode('{"type"=>"image", "w"=>220, "h"=>93}, ' * 80, add_eos=True)

    def spoil(shard):
        articles = np.split(shard.tokens, np.flatnonzero(shard.tokens == 2) + 1)[:-1]
        english = np.flatnonzero(shard.languages == 0)
        for position in english[1:3] if shard.record.split == "val" else english[::8]:
            if shard.record.split == "val":
                planted.append(tokenizer.decode(articles[position].tolist()))
            articles[position] = np.array(dump, np.uint16)
        return replace(shard, tokens=np.concatenate(articles))

    spoilt = replace(corpus, shards=[spoil(shard) for shard in corpus.shards])
    monkeypatch.setattr("zxell_assets.training.stage.open_corpus", lambda folder: spoilt)
    built.configure(train={**TRAIN, "steps": 100})
    with pytest.raises(Blocked, match="failed its check canary") as stop:
        built.run("model_report")
    named = re.findall(r"^  (\S+) in (\S+): ", str(stop.value), re.MULTILINE)
    assert len(named) == 2
    assert set(named) == set(built.query("SELECT id, channel FROM unique_articles WHERE text IN ?", planted))
    assert "implausibly easy" in (built.path / "data/alerts.log").read_text()
    with pytest.raises(Blocked, match="canary failed"):
        built.run(only="model_report")


@pytest.mark.parametrize(
    ("text", "lead"),
    [
        ("Prices rose 1.5 percent. Why? Nobody knows.", "Prices rose 1.5 percent. Why?"),
        ("見出し\n雨が降った。風も吹いた。", "見出し\n雨が降った。"),
        ("One line", "One line"),
    ],
)
def test_the_baseline_is_the_first_two_sentences(text, lead):
    assert lead_sentences(text) == lead


def test_an_article_is_summarised_without_its_own_description():
    assert Described("1", "en", "Title\nRain fell all day. More.", "Rain fell all day…").body == "Title\n More."


def test_the_command_and_the_definitions_import_no_torch():
    script = (
        "import sys, zxell_assets.cli.main; heavy = {'numpy', 'pydantic'} & sys.modules.keys(); "
        "import zxell_assets.defs.definitions; sys.exit(str(heavy) if heavy else 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_report_that_would_outlast_its_run_scores_a_sample_and_says_so(reported, tmp_path, monkeypatch):
    monkeypatch.setattr("zxell_assets.training.model_report._QUICK_FLOPS", {"cpu": 1e9})
    folder = reported.copy(tmp_path / "project")
    (folder.path / "data/store/manifests/model_report.json").unlink()
    folder.run("model_report")
    whole, sample = (json.loads((each.path / "data/runs/first/report.json").read_text()) for each in (reported, folder))
    assert sample["test"]["languages"].keys() == whole["test"]["languages"].keys()
    assert 0 < sample["scores"][-1]["tokens"] < whole["scores"][-1]["tokens"] / 2
    assert "On one in" in (folder.path / "data/runs/first/model_card.md").read_text()
