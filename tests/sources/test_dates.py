from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sources.formats import column, json_lines, read, read_file
from zxell_assets.sources import sources
from zxell_model.errors import BadInput


def dates_of(folder, spellings, **settings):
    rows = json_lines({"text": "a", "lang": "en", "date": spelling} for spelling in spellings)
    return [when and f"{when:%F %R}" for when in column(read_file(folder, "a.jsonl", rows, **settings)[0], "pub_date")]


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("2024-03-14 15:30", ["2024-03-14T15:30:00Z", "2024-03-14 16:30+01:00", "2024-03-14 15:30:00.123456789 UTC"]),
        (
            "2024-03-14 15:30",
            ["Thu, 14 Mar 2024 10:30:00 -0500", "14 Mar 24 11:30 EDT", "Thu Mar 14 15:30:00 +0000 2024"],
        ),
        ("2024-03-14 15:30", [1710430200, 1710430200.5, "1710430200000", 1710430200000000, 1710430200 * 10**9]),
        ("2024-03-14 15:30", ["20240314153000", "20240314T153000Z", 45365.6458333333, "2024/3/14 15:30"]),
        ("2024-03-14 15:30", ["14.03.2024 15:30", "Do., 14. März 2024, 16.30 Uhr MEZ", "le 14 mars 2024 à 15h30"]),
        ("2024-03-14 15:30", ["March 14th, 2024 at 3:30 p.m.", "3/14/24 3:30 PM", "14-Mar-2024 16:30 Europe/Berlin"]),
        ("2024-03-14 15:30", ["2024年3月14日 15時30分", "２０２４年３月１４日（木） 午後3:30", "2024/03/15 00:30 JST"]),
        ("2024-03-14 15:30", ["Thu Mar 14 2024 16:30:00 GMT+0100 (CET)", "2024-03-14T16:30:00+01:00[Europe/Paris]"]),
        ("2024-01-02 00:00", ["2024-01-02", "mar. 2 janv. 2024", "2 de enero de 2024", "02.01.2024", "令和6年1月2日"]),
        ("2050-09-30 00:00", ["2050-09-30", 20500930, "30 сентября 2050"]),
        (None, [None, "", "0000-00-00 00:00:00", 0, -1, "1970-01-01T00:00:00Z", "0001-01-01", "soon", "2024-02-30"]),
    ],
)
def test_spellings(tmp_path, expected, spellings):
    assert dates_of(tmp_path, spellings) == [expected] * len(spellings)
    assert [dates_of(tmp_path, [spelling])[0] for spelling in spellings] == [expected] * len(spellings)


def test_the_time_zone_applies_only_where_none_is_named(tmp_path):
    spellings = ["2024-01-15 12:00", "2024-07-15 12:00", "2024-07-15T12:00Z", 1721044800]
    expected = ["2024-01-15 11:00", "2024-07-15 10:00", "2024-07-15 12:00", "2024-07-15 12:00"]
    assert dates_of(tmp_path, spellings, timezone="Europe/Berlin") == expected


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (datetime(2024, 3, 4, 9), pa.timestamp("ms"), datetime(2024, 3, 4, tzinfo=UTC)),
        (1709510400 * 10**9 + 7, pa.timestamp("ns", "America/Lima"), datetime(2024, 3, 4, tzinfo=UTC)),
        (1709510400, pa.timestamp("s", "UTC"), datetime(2024, 3, 4, tzinfo=UTC)),
        (date(2024, 3, 4), pa.date32(), datetime(2024, 3, 3, 15, tzinfo=UTC)),
        (0, pa.timestamp("us", "UTC"), None),
    ],
)
def test_typed_dates(tmp_path, value, kind, expected):
    pq.write_table(pa.table({"text": ["a"], "date": pa.array([value], kind)}), tmp_path / "a.parquet")
    assert column(read(tmp_path, "a.parquet", timezone="Asia/Tokyo")[0], "pub_date") == [expected]


def test_an_ambiguous_date_is_not_guessed(tmp_path):
    with pytest.raises(BadInput, match=r'a\.jsonl: the date "01/02/2024" in row 2 is ambiguous.*day_first = true'):
        dates_of(tmp_path, ["03/03/2024", "01/02/2024"])
    assert dates_of(tmp_path, ["01/02/2024"], day_first=True) == ["2024-02-01 00:00"]
    assert dates_of(tmp_path, ["01/02/2024"], day_first=False) == ["2024-01-02 00:00"]


@pytest.mark.parametrize(("last", "expected"), [("25/02/2024", "2024-02-01"), ("02/25/2024", "2024-01-02")])
def test_one_date_anywhere_in_the_file_settles_the_order_for_all_its_pieces(tmp_path, monkeypatch, last, expected):
    monkeypatch.setattr(sources, "SPAN_BYTES", 500)
    assert dates_of(tmp_path, ["01/02/2024"] * 40 + [last]) == [f"{expected} 00:00"] * 40 + ["2024-02-25 00:00"]


@pytest.mark.parametrize("spellings", [["25/02/2024", "02/25/2024"], ["01.02.2024", "02.25.2024"]])
def test_contradicting_orders_are_refused(tmp_path, spellings):
    with pytest.raises(BadInput, match="row 2 has day and month in an unexpected order"):
        dates_of(tmp_path, spellings)
