import csv
import io
import os
import signal
import subprocess

import pytest

from tests.projects import ZXELL, Folder, news
from zxell_assets.defs import history
from zxell_assets.defs.instance import open_instance
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import survey
from zxell_model.findings import CANARY_FILE, Finding, Findings


def as_csv(rows, *more):
    names, text = ["id", "channel", "lang", "pub_date", "title", "content"], io.StringIO()
    csv.writer(text).writerows([names, *([row[name] for name in names] for row in rows), *more])
    return text.getvalue().encode("utf-8-sig")


def test_a_database_in_path_is_refused_and_its_password_is_written_nowhere(tmp_path):
    (tmp_path / "zxell.toml").write_text('[[sources]]\npath = "postgresql://reader:hunter2@127.0.0.1/news"\n')
    result = Folder(tmp_path).zxell("run")
    assert result.returncode == 2 and "use `url` and `query`" in result.stderr
    assert "hunter2" not in result.stdout + result.stderr and not (tmp_path / "data").exists()


def test_joined_exports_give_their_articles_and_no_header_or_total(tmp_path):
    (tmp_path / "all.csv").write_bytes(
        b"".join(as_csv(news(10, seed), ["Total", "", "", "", "", 40]) for seed in (1, 2))
    )
    folder = Folder(tmp_path)
    folder.configure(sources=[{"path": "all.csv"}])
    folder.build("cleaned_articles")
    assert folder.query("SELECT count(*) FROM cleaned_articles") == [(80,)]
    assert list(folder.rejected().values()) == ["only_a_number"] * 2


def test_init_sees_every_language_of_a_sorted_file_or_says_that_it_has_not(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_bytes(content := as_csv(sorted(news(600), key=lambda row: row["lang"])))
    monkeypatch.setattr("zxell_assets.sources.streams.BLOCK_BYTES", 1 << 16)
    for share, is_whole in ((5, True), (40, False)):
        monkeypatch.setattr(survey, "READ_BYTES", len(content) // share)
        found = survey.survey(SourceSettings(path="a.csv"), tmp_path)
        assert (len(set(found.sample["lang"].to_pylist())) == 4) == is_whole
        assert ("only the start was read" in found.lines[-1]) == (not is_whole)
        assert found.articles == pytest.approx(2400, rel=0.2 if is_whole else 0.5)


def test_dagster_keeps_its_settings_under_any_folder_name(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    folder = Folder.create(tmp_path / "news [2024]", news(5))
    assert folder.zxell("run", "--until", "raw_articles").returncode == 0
    with open_instance(folder.open()) as instance:
        assert not instance.telemetry_enabled and instance.run_monitoring_enabled and instance.get_runs_count() == 1
    assert not (home / ".dagster").exists()


def test_ctrl_c_gives_one_line(built):
    command = [ZXELL, "run", "-C", built.path, "--set", "train.steps=100000"]
    environment = os.environ | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0, env=environment) as process:
        next(line for line in process.stderr if line.startswith("Training"))
        os.killpg(process.pid, signal.SIGINT)
        assert [line.partition(".")[0] for line in process.stderr] == ["zxell: Interrupted"]


def test_history_is_bounded(built, monkeypatch):
    monkeypatch.setattr(history, "_KEPT_RUNS", 2)
    built.run()
    for _ in range(5):
        built.run("raw_articles")
    for _ in range(2):
        assert built.zxell("run", "--until", "shard_index").returncode == 0
    with open_instance(built.open()) as instance:
        # The one that built the shards, the two that are kept, and the latest.
        assert instance.get_runs_count() == 4
    assert len(list((built.path / "data" / "dagster" / "history" / "runs").glob("*-*.db"))) == 4


def test_a_run_that_the_canary_stopped_is_not_exported(built, tmp_path):
    findings = Findings(step=3, findings=[Finding(kind="easy", language="de", message="de is implausibly easy.")])
    (built.train() / CANARY_FILE).write_text(findings.model_dump_json())
    refused = built.zxell("export", tmp_path / "model")
    assert refused.returncode == 3 and "de is implausibly easy" in refused.stderr and not (tmp_path / "model").exists()
    assert "The canary stopped" in built.zxell("eval").stderr
