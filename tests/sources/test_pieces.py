import os
import pickle
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from tests.sources import formats
from tests.sources.formats import column, json_lines, read, saved, some_articles
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources import batches, sources
from zxell_assets.sources import survey as surveys
from zxell_assets.sources.sources import pieces_of
from zxell_model.errors import BadInput

ARTICLES = some_articles(600)
ONE = json_lines(ARTICLES[:1])


def stamps(folder, path, **settings):
    return {piece.name: piece.stamp for piece in pieces_of(SourceSettings(path=path, **settings), folder)}


@pytest.mark.parametrize("span", [len(ONE.encode()), 977, 90_000])
def test_spans_of_json_lines_give_each_line_once_with_its_number(tmp_path, monkeypatch, span):
    count = min(span // 20, len(ARTICLES))
    saved(tmp_path / "a.jsonl", ONE * 2 + "\nbroken\n" + json_lines(ARTICLES[:count]).strip())
    whole = read(tmp_path, "a.jsonl")
    monkeypatch.setattr(sources, "SPAN_BYTES", span)
    assert len(stamps(tmp_path, "a.jsonl")) > 2
    assert read(tmp_path, "a.jsonl") == whole
    assert column(whole[0], "source_row") == [1, 2, *range(5, count + 5)]


def test_spans_of_parquet_give_each_row_once_with_its_number(tmp_path, monkeypatch):
    pq.write_table(formats.table_of(ARTICLES), tmp_path / "a.parquet", row_group_size=70)
    whole = read(tmp_path, "a.parquet")
    monkeypatch.setattr(sources, "SPAN_BYTES", 40_000)
    assert len(stamps(tmp_path, "a.parquet")) > 2
    assert read(tmp_path, "a.parquet") == whole


@pytest.mark.parametrize("format", ["parquet", "jsonl.gz", "csv", "sqlite"])
@pytest.mark.parametrize("limit", [("BATCH_BYTES", 20_000), ("BATCH_ROWS", 64)], ids=str)
def test_appending_rows_leaves_earlier_batches_as_they_were(tmp_path, monkeypatch, format, limit):
    monkeypatch.setattr(batches, *limit)
    found = []
    for count in (400, 600):
        (folder := tmp_path / str(count)).mkdir()
        (piece,) = pieces_of(SourceSettings(**formats.FILE_WRITERS[format](ARTICLES[:count], folder)), folder)
        found.append(list(pickle.loads(pickle.dumps(piece)).read())[:-1])
    assert len(found[0]) > 4
    assert found[1][: len(found[0])] == found[0]


def test_the_stamp_follows_content_and_settings(tmp_path):
    saved(tmp_path / "a.jsonl", '{"text": "a"}')
    before, status = stamps(tmp_path, "a.jsonl"), (tmp_path / "a.jsonl").stat()
    assert stamps(tmp_path, "*.jsonl") == before
    assert stamps(tmp_path, "a.jsonl", lang="de") != before
    saved(tmp_path / "b.jsonl", '{"text": "b"}')
    os.utime(tmp_path / "b.jsonl", ns=(status.st_atime_ns, status.st_mtime_ns))
    (tmp_path / "b.jsonl").replace(tmp_path / "a.jsonl")
    assert stamps(tmp_path, "a.jsonl") != before


def test_a_snapshots_stamp_follows_its_channels(tmp_path):
    formats.write_snapshot(ARTICLES, tmp_path)
    before = stamps(tmp_path, "snapshot")
    saved(tmp_path / "snapshot/channels.json", '{"1": "sv"}')
    assert list(before) == ["snapshot/feed_items.jsonl.gz"]
    assert stamps(tmp_path, "snapshot") != before


def test_small_files_are_bundled_and_a_new_one_changes_at_most_two_bundles(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "BUNDLE_FILES", 30)
    formats.write_texts(ARTICLES, tmp_path)
    before = stamps(tmp_path, "texts")
    saved(tmp_path / "texts/000/0000300b.txt", "New.")
    assert 5 < len(before) < 60
    assert 1 <= len(stamps(tmp_path, "texts").items() - before.items()) <= 2
    assert len(set(column(read(tmp_path, "texts")[0], "source"))) == 601


def test_a_folder_that_holds_the_project_gives_only_the_users_data(tmp_path):
    not_data = ["README.md", "LICENSE", ".hidden.jsonl", ".git/a.json", "a.png", "drafts/b.jsonl", "p/zxell.toml"]
    own = [
        "p/data/store/a.parquet",
        "p/data/shards/a.bin",
        "p/data/runs/s/log.jsonl",
        "p/data/dagster/runs.db",
        "p/data/report.html",
        "p/data/zxell.duckdb",
    ]
    for name in [*not_data, *own, "license.jsonl", "p/data/mine.jsonl", "p/data/storey.jsonl"]:
        saved(tmp_path / name, ONE)
    (tmp_path / "loop").symlink_to(tmp_path)
    expected = [str(tmp_path / "license.jsonl"), "data/mine.jsonl", "data/storey.jsonl"]
    assert list(stamps(tmp_path / "p", "..", exclude=["drafts"])) == expected
    assert list(stamps(tmp_path / "p", "**/*.jsonl")) == expected[1:]


@pytest.mark.parametrize(
    ("name", "path", "message"),
    [
        ("a.jsonl", "gone.jsonl", r"gone\.jsonl: there is no such file.*path = "),
        ("a.jsonl", "*.csv", r"\*\.csv: there are no data files"),
        ("in/README", "in", "in: there are no data files"),
        ("in/a.dat", "in", r'in/a\.dat: its name does not tell its format.*exclude = \["a\.dat"\]'),
        ("in/a.7z", "in", "must be unpacked"),
        ("in/a.xlsx", "in", "saved as CSV"),
    ],
)
def test_what_cannot_be_read_is_never_passed_over(tmp_path, name, path, message):
    saved(tmp_path / name, ONE)
    with pytest.raises(BadInput, match=message):
        stamps(tmp_path, path)


def test_an_empty_file_is_an_error_unless_others_have_articles(tmp_path):
    saved(tmp_path / "in/a.csv", "")
    with pytest.raises(BadInput, match="it is empty"):
        read(tmp_path, "in")
    saved(tmp_path / "in/b.jsonl", ONE)
    assert len(read(tmp_path, "in")[0]) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"path": "a", "url": "b"},
        {"url": "mysql://a:secret@b"},
        {"path": "a", "encoding": "hex"},
        {"path": "a", "timezone": "Mars"},
    ],
)
def test_wrong_settings_are_refused(settings):
    with pytest.raises(ValidationError) as error:
        SourceSettings(**settings)
    assert "secret" not in str(error.value)


def test_listing_imports_no_heavy_library(tmp_path):
    formats.write_parquet(ARTICLES, tmp_path)
    script = (
        "import pathlib, sys; from zxell_assets.sources.sources import SourceSettings, pieces_of;"
        "assert pieces_of(SourceSettings(path='.'), pathlib.Path(sys.argv[1]));"
        "assert not {'pyarrow', 'numpy', 'duckdb'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize("format", ["parquet", "jsonl", "csv", "sqlite"])
def test_a_survey_estimates_the_whole_from_a_part(tmp_path, monkeypatch, format):
    monkeypatch.setattr("zxell_assets.sources.streams.BLOCK_BYTES", 20_000)
    monkeypatch.setattr("zxell_assets.sources.formats.parquet.BLOCK_ROWS", 50)
    monkeypatch.setattr(surveys, "READ_BYTES", 50_000)
    monkeypatch.setattr(surveys, "SAMPLE_BYTES", 10_000)
    found = surveys.survey(SourceSettings(**formats.FILE_WRITERS[format](ARTICLES, tmp_path)), tmp_path)
    text = "".join(article[name] or "" for article in ARTICLES for name in ("title", "description", "content"))
    assert (found.articles, found.text_bytes) == pytest.approx((600, len(text.encode())), rel=0.1)
    assert 20 < len(found.sample) < 40
    assert f"({format}): about" in found.lines[0]
    assert [line.split(":")[0] for line in found.lines[1:]] == ["kind", "columns", "languages", "dates seen"]
