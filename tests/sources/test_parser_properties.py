"""Seeded properties of the parsers written here: no text is lost, no input crashes, and no input takes long."""

import json
import random
import signal
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import format_datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pymysql.converters import escape_string

from tests.sources import formats
from tests.sources.formats import column, delimited, json_lines, read_file, some_articles
from zxell_assets.project.language_tags import normalised
from zxell_assets.sources.dates import EPOCH, MICROSECOND, parse_date
from zxell_assets.sources.formats import json_lines as json_lines_reader
from zxell_assets.sources.languages import detected
from zxell_model.errors import BadInput

ROUNDS = 100
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
SYNTAX = [*"'\"\\,;\t\r\n(){}[]`0Z%\0\x1a", "''", "\\\\", "\nINSERT INTO a ", "NULL", "ä", "😀"]
TEXTS = st.lists(st.one_of(st.sampled_from(SYNTAX), st.text(max_size=8)), max_size=12).map(lambda p: f"a{''.join(p)}")


def dump_of(texts):
    rows = ",".join(f"({number},'{escape_string(text)}')" for number, text in enumerate(texts))
    return f"CREATE TABLE `a` (\n`id` int,\n`text` text\n);\nINSERT INTO `a` VALUES {rows};\n"


WRITERS = {
    "a.sql": dump_of,
    "a.csv": lambda texts: delimited([{"content": text} for text in texts]),
    "a.tsv": lambda texts: delimited([{"content": text} for text in texts], delimiter="\t"),
    "a.json": lambda texts: json.dumps([{"n": 1e-7, "text": text} for text in texts]),
    "a.jsonl": lambda texts: json_lines({"text": text} for text in texts),
    "feed_items.jsonl": lambda texts: json_lines([1, 2, None, None, None, text, None] for text in texts),
}


@pytest.mark.parametrize("name", WRITERS)
@settings(seeded, max_examples=40)
@given(texts=st.lists(TEXTS, min_size=1, max_size=6))
def test_any_text_comes_back_exactly(tmp_path, tiny_blocks, name, texts):
    articles, bad_rows = read_file(tmp_path, name, WRITERS[name](texts))
    assert (column(articles, "content"), bad_rows) == (texts, [])


@settings(seeded, max_examples=150)
@given(
    rows=st.lists(
        st.dictionaries(
            st.sampled_from(["id", "uuid", "body", "text", "date", "url", "other"]),
            st.sampled_from([None, "", "a", "2024-03-04", 7, 2**63, 1.5, True, ["b"], {"name": "c"}]),
            max_size=3,
        ),
        max_size=4,
    )
)
def test_json_lines_parsed_at_once_equal_those_parsed_one_by_one(tmp_path, monkeypatch, rows):
    results = []
    for smallest in (0, 1 << 30):
        monkeypatch.setattr(json_lines_reader, "SMALLEST_BLOCK", smallest)
        results.append(read_file(tmp_path, "a.jsonl", json_lines([{"text": "a"}, *rows]), lang="en"))
    assert results[0] == results[1]


@pytest.mark.parametrize("name", [*WRITERS, "a.xml", "a.parquet", "a.sqlite"])
def test_a_damaged_file_gives_valid_rows_or_a_message(tmp_path, name):
    articles, chance = some_articles(4), random.Random(name)
    if name in WRITERS:
        original = WRITERS[name](column(articles, "content")).encode()
    else:
        write = {"a.xml": formats.write_feeds, "a.parquet": formats.write_parquet, "a.sqlite": formats.write_sqlite}
        write[name](articles, tmp_path)
        original = next(path for path in tmp_path.rglob("*") if path.is_file()).read_bytes()
    rows = 0
    for _ in range(ROUNDS):
        data = bytearray(original)
        for _ in range(chance.randint(1, 3)):
            at, damage = (
                chance.randrange(len(data)),
                chance.choice([chance.randbytes(1), chance.choice(SYNTAX).encode()]),
            )
            data[at : at + chance.choice([len(damage), len(damage), 0, 9])] = damage
        # Reading turns every value into a Python string, which fails on invalid UTF-8.
        with suppress(BadInput):
            rows += len(read_file(tmp_path, name, bytes(data))[0])
    assert rows


@contextmanager
def cpu_seconds(limit):
    def stop(*_):
        raise TimeoutError("worse than linear")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


INSERT = "INSERT INTO a (text) VALUES "
REPETITIVE = [
    *[("a.sql", INSERT, unit, "") for unit in ("(", "('", "'", "\\", " ", "('a'),", "((a)")],
    *[("a.sql", "CREATE TABLE a (", unit, ");") for unit in ("a (", "`", "a '", "a", " ", '"', "a b")],
    *[("a.sql", INSERT + "('a');", unit, "") for unit in ("INTO a ", "\nINSERT", "\nCREATE TABLE a (")],
    *[("a.csv", "id,text\n", unit, '"x\n') for unit in ('a","b\n', '"', ",", '1,"a\n')],
    *[("a.json", "", unit, "") for unit in ("{", "[", " ", '{"a":1}', '"', "[],")],
    *[("a.jsonl", '{"text": "a"}\n', unit, "") for unit in ("{", "\\", "\r", '{"text": "a"}')],
    *[("a.xml", "<rss><channel><item><title>", unit, "</rss>") for unit in ("<!ENTITY ", "Ã", "&", "<", "<a>", "</a")],
]


@pytest.mark.parametrize(("name", "start", "unit", "end"), REPETITIVE)
def test_repetitive_input_is_not_quadratic(tmp_path, name, start, unit, end):
    # Linear work on this much takes a fraction of a second; quadratic work takes minutes.
    with cpu_seconds(20), suppress(BadInput):
        read_file(tmp_path, name, start + unit * (300_000 // len(unit)) + end, lang="en")


@settings(seeded, max_examples=200)
@given(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC)))
def test_a_date_comes_back_from_each_spelling(moment):
    moment = moment.replace(microsecond=0)
    layouts = ["%d.%m.%Y %H:%M:%S", "%B %d, %Y %I:%M:%S %p", "%Y年%m月%d日 %H時%M分%S秒", "%c", "%d/%m/%y %T"]
    for text in [format_datetime(moment), str(int(moment.timestamp())), *map(moment.strftime, layouts)]:
        assert parse_date(text, UTC).day_first == (moment - EPOCH) // MICROSECOND


@settings(seeded, max_examples=400)
@given(
    st.lists(st.sampled_from([*"0129٣²:./-+, Tehz年", "2024", "99999", "May", "pm", "Asia/X"]) | st.text(max_size=2))
)
def test_any_text_is_a_date_or_none_and_has_a_language_or_none(parts):
    text = "".join(parts)
    assert all(micros is None or abs(micros) < 2**63 for micros in parse_date(text, UTC)[:2])
    assert (normalised(text) or "und").isalpha() and detected(text).isalpha()
