"""The command as users call it: exit status, messages, and no traceback."""

import json
import subprocess
import sys
import tomllib

import pytest

from tests.projects import ZXELL, Folder, news
from zxell_assets.cli.main import main
from zxell_assets.project.settings import Settings, load_settings


@pytest.fixture
def zxell(monkeypatch, capsys):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["zxell", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return call


def test_init_and_run_reach_a_checkpoint_and_sum_it_up(tmp_path):
    source = Folder.create(tmp_path / "elsewhere", news(60, faults=True)).path / "news"
    subprocess.run([ZXELL, "init", "project", "--source", "elsewhere/news"], cwd=tmp_path, check=True)
    project = Folder(tmp_path / "project")
    assert load_settings(project.path).sources[0].path == str(source)
    done = project.zxell("run", "--set", "train.steps=3")
    assert done.returncode == 0, done.stderr
    assert "leaked" not in done.stderr
    for expected in ("exact_duplicate", "Tokens", "Perplexity", "model.safetensors", "rescued_dumps"):
        assert expected in done.stdout
    blocked = project.zxell("run", "--set", "clean.rescue_dumps=false")
    assert (blocked.returncode, "Traceback" in blocked.stderr) == (3, False)
    assert "[[exclude]]" in blocked.stderr


@pytest.mark.parametrize("rows", [news(1)[:1], news(1)[-1:], news(3), news(30)[-30:]], ids=["en", "ja", "12", "30 ja"])
def test_the_settings_that_init_writes_work_for_the_smallest_corpora(zxell, tmp_path, rows):
    source = Folder.create(tmp_path / "elsewhere", rows).path / "news"
    assert zxell("init", tmp_path / "project", "--source", source)[0] == 0
    assert zxell("run", "-C", tmp_path / "project", "--until", "shard_index")[0] == 0


def test_every_default_that_init_shows_can_be_uncommented(zxell, built, tmp_path):
    zxell("init", tmp_path / "new", "--source", built.path / "news")
    lines = (tmp_path / "new" / "zxell.toml").read_text().partition("# To leave articles out")[0].splitlines()
    shown = [
        line[2:] if line.startswith("# ") and line.split()[2:3] == ["="] and line[-1] != "=" else line for line in lines
    ]
    assert shown != lines
    assert Settings.model_validate(tomllib.loads("\n".join(shown))) == load_settings(tmp_path / "new")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--set", "train.stpes=3"], "train.stpes is not a setting (did you mean steps?)"),
        (["run", "--set", "shards.train=many"], "shards.train"),
        (["run", "--set", "nonsense"], "KEY=VALUE"),
        (["run", "--set", 'sources=[{path="gone"}]'], "gone"),
        (["run", "--set", "tokenizer.model=zxell.toml"], "not a SentencePiece model"),
        (["run", "--until", "shards"], "The assets are raw_articles"),
        (["run", "--shards", "train_007"], "train_000..train_001"),
        (["init", "--source", "news"], "left as it is"),
    ],
)
def test_bad_input_is_one_message_and_exit_2_and_harms_nothing(zxell, built, arguments, message):
    shards = built.shard_bytes()
    status, _, errors = zxell(*arguments, "-C", built.path)
    assert (status, errors.count("zxell: ")) == (2, 1)
    assert message in errors
    assert built.shard_bytes() == shards


def test_a_folder_without_a_project_says_how_to_make_one(zxell, tmp_path):
    status, _, errors = zxell("-C", tmp_path, "status")
    assert (status, "zxell init" in errors) == (2, True)


def test_too_many_bad_rows_block_and_a_few_are_listed(zxell, built):
    path = built.write("more", news(5, seed=1))
    path.write_text(path.read_text() + '{"content": "cut\n' + json.dumps(news(1, seed=2)[0]) + "\n")
    assert zxell("run", "-C", built.path, "--until", "raw_articles")[0] == 0
    assert built.query("SELECT source, source_row FROM bad_rows") == [("news/more.jsonl", 21)]
    path.write_text('{"content": "cut\n' * 20 + path.read_text())
    status, _, errors = zxell("run", "-C", built.path)
    assert (status, "21 of the 42 rows of news/more.jsonl" in errors) == (3, True)


def test_status_as_json_says_why(zxell, built):
    built.build()
    status, output, _ = zxell("status", "--json", "-C", built.path, "--set", "shards.train=5")
    assets = json.loads(output)["assets"]
    assert (status, assets["tokenizer"]["state"], assets["tokenized_shards"]["state"]) == (0, "built", "stale")
    assert assets["shard_index"]["why"] == "tokenized_shards is stale"


def test_a_channels_name_cannot_steer_the_terminal(zxell, tmp_path):
    rows = [{**row, "channel": "\x1b]0;x\x07[red]", "content": '{"a":"b","c":"d"}' * 99} for row in news(30)[:30]]
    status, _, errors = zxell("run", "-C", Folder.create(tmp_path, rows).path)
    assert (status, "\x1b" in errors, "[red]" in errors) == (3, False, True)


def test_help_imports_nothing_heavy():
    code = "import sys, zxell_assets.cli.main; print({'dagster', 'numpy', 'pydantic', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("command", ["peek", "trace", "tokenizers"])
def test_help_brackets_an_optional_argument_once(zxell, command):
    status, printed, _ = zxell(command, "--help")
    assert (status, "[[" in printed, "]]" in printed) == (0, False, False)
