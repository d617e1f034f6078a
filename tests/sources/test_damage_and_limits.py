import gzip
import json
import os
from compression import zstd
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sources import formats
from tests.sources.formats import COMPRESSORS, column, json_lines, read, read_file, some_articles
from zxell_assets.sources import articles, streams
from zxell_assets.sources.limits import MB
from zxell_model.errors import BadInput

# Root may enter any folder.
NOBODY = 65534
ARTICLES = some_articles(400)
LINES = json_lines(ARTICLES).encode()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"content": "caf\xe9"}', "invalid utf-8"),
        (b'{"content": "half \\ud83d"}', "lone surrogate in content"),
        (b'{"content": "cut off \x1b[31m', "invalid JSON"),
        (b'{"content": [{"type": "text"}]}', "content is not text"),
        (b'{"artikeltext": "lost otherwise"}', "no known column"),
        (b'"a string"', "not a JSON object"),
        (b'{"content": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_kept_with_its_position_and_costs_no_other(tmp_path, line, reason):
    good, (bad_row,) = read_file(tmp_path, "a.jsonl", LINES + line + b"\n" + LINES)
    assert formats.fields(good) == ARTICLES * 2
    assert column(good, "source_row") == [row for row in range(1, 802) if row != 401]
    assert (bad_row["source"], bad_row["source_row"]) == ("a.jsonl", 401)
    assert reason in bad_row["reason"]
    assert 0 < len(bad_row["excerpt"]) < 300 and bad_row["excerpt"].isprintable()


def test_invalid_bytes_in_parquet_are_bad_rows(tmp_path):
    texts = pa.array([b"one", b"caf\xe9", b"three"]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    good, bad_rows = read(tmp_path, "a.parquet")
    assert (column(good, "content"), column(bad_rows, "excerpt")) == (["one", "three"], ["caf\\xe9"])


def test_bad_csv_rows_are_kept_with_their_line(tmp_path):
    rows = b'id,text\n1,"two\nlines"\n2,a,b\n3,"x" y, z\n4,caf\xe9\nfragment\n5,last\n'
    good, bad_rows = read_file(tmp_path, "a.csv", rows)
    assert (column(good, "source_row"), column(bad_rows, "source_row")) == ([2, 8], [4, 5, 6, 7])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.999])
def test_a_truncated_archive_is_an_error(tmp_path, suffix, kept):
    archive = COMPRESSORS[suffix](LINES)
    with pytest.raises(BadInput, match=rf"a\.jsonl{suffix}: it is truncated or corrupt"):
        read_file(tmp_path, f"a.jsonl{suffix}", archive[: int(len(archive) * kept)])


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz"])
def test_a_flipped_bit_in_an_archive_is_an_error(tmp_path, suffix):
    for place in (20, 2_000, -6):
        archive = bytearray(COMPRESSORS[suffix](LINES))
        archive[place] ^= 4
        with pytest.raises(BadInput, match="corrupt"):
            read_file(tmp_path, f"a.jsonl{suffix}", bytes(archive))


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_archives_joined_end_to_end_are_read_whole(tmp_path, suffix):
    assert len(read_file(tmp_path, f"a.jsonl{suffix}", COMPRESSORS[suffix](LINES) * 2)[0]) == 800


@pytest.mark.parametrize("format", ["parquet", "json", "sqlite", "duckdb"])
def test_a_truncated_file_is_an_error(tmp_path, format):
    path = tmp_path / formats.FILE_WRITERS[format](ARTICLES, tmp_path)["path"]
    with pytest.raises(BadInput, match=rf"^{path.name}: .*zxell\.toml"):
        read_file(tmp_path, path.name, path.read_bytes()[: path.stat().st_size // 2])


def test_a_csv_that_ends_inside_quotes_is_an_error(tmp_path):
    with pytest.raises(BadInput, match="truncated, or the quote opened in line 3"):
        read_file(tmp_path, "a.csv", 'id,text\n1,whole\n2,"cut o')


def test_an_article_over_the_limit_is_set_aside(tmp_path, monkeypatch):
    monkeypatch.setattr(articles, "ARTICLE_BYTES", 1_000)
    good, (bad_row,) = read_file(tmp_path, "a.jsonl", json_lines([{"text": "a" * 1_000}, {"text": "ä" * 501}]))
    assert (len(good), bad_row["source_row"], "over the limit" in bad_row["reason"]) == (1, 2, True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.xml", "a.sql"])
def test_an_endless_record_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(streams, "RECORD_BYTES", MB)
    with pytest.raises(BadInput, match="single record over the limit"):
        read_file(tmp_path, name, b'{"text": "' + b"a" * 7 * MB)


def test_a_decompression_bomb_is_refused_early(tmp_path):
    megabyte = gzip.compress(json.dumps({"text": "a" * MB, "lang": "en"}).encode() + b"\n")
    with pytest.raises(BadInput, match="expands more than 500 times"):
        read_file(tmp_path, "a.jsonl.gz", megabyte * 2_000)


@pytest.mark.parametrize("depth", [1_000, 20_000, 200_000])
def test_a_deeply_nested_document_is_refused(tmp_path, depth):
    with pytest.raises(BadInput, match="nested deeper"):
        read_file(tmp_path, "a.json", '{"a":' * depth + "1" + "}" * depth)


@pytest.mark.parametrize("depth", [1_000, 1_500, 20_000, 200_000])
@pytest.mark.parametrize("before", [0, 40], ids=["first", "in a later block"])
def test_a_deeply_nested_row_is_a_bad_row(tmp_path, depth, before):
    line = ('{"content": "Sound text.", "extra": ' + '{"a":' * depth + "1" + "}" * (depth + 1) + "\n").encode()
    good, (bad_row,) = read_file(tmp_path, "a.jsonl", LINES * before + line + LINES)
    assert len(good) == len(ARTICLES) * (before + 1)
    assert "nested deeper" in bad_row["reason"]


def test_zstd_with_a_long_window_is_read(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    good, _ = read_file(tmp_path, "a.jsonl.zst", packer.compress(LINES) + packer.flush())
    assert formats.fields(good) == ARTICLES


def test_a_folder_that_may_not_be_entered_is_not_called_missing():
    with TemporaryDirectory() as name:
        folder, user = Path(name), os.geteuid()
        folder.chmod(0o755)
        (folder / "closed").mkdir()
        (folder / "closed" / "a.jsonl").write_bytes(LINES)
        (folder / "closed").chmod(0)
        os.seteuid(user or NOBODY)
        try:
            with pytest.raises(BadInput, match="Permission denied"):
                read(folder, "closed/a.jsonl")
        finally:
            os.seteuid(user)
