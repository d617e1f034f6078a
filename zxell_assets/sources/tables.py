"""What databases and their dumps share: finding the table of articles, and reading the rows of a query."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from zxell_assets.sources.columns import candidates, has_text, recognise
from zxell_assets.sources.picking import picker
from zxell_assets.sources.reading import Reading, Record

ITEMS = "feed_items"
CHANNELS = "feed_channels"
QUERY_SETTING = 'query = "a SELECT that the database accepts"'

type Tables = Mapping[str, Sequence[str]]


def article_table(tables: Tables, reading: Reading) -> str:
    """`tables` gives each table's column names."""
    wanted = reading.settings.table
    if (wanted or ITEMS) in tables:
        return wanted or ITEMS
    with_text = [name for name, columns in tables.items() if has_text(columns, reading)]
    if wanted is None and len(choices := with_text or list(tables)) == 1:
        return choices[0]
    if not tables:
        raise reading.refusal("it holds no tables")
    if wanted:
        cause = f'it has no table "{wanted}"'
    else:
        cause = "several tables could hold the articles" if with_text else "no table has a text column that is known"
    raise reading.refusal(cause, f"table = one of {', '.join((with_text or list(tables))[:30])}")


def channel_languages(tables: Tables, table: str, reading: Reading) -> tuple[int, int, int] | None:
    """If languages come from CHANNELS: the positions of the channel in `table`, and of id and language in CHANNELS."""
    items, channels = candidates(tables[table], reading), candidates(tables.get(CHANNELS, ()), reading, usual=True)
    if "lang" in items or "lang" in reading.settings.columns or not {"id", "lang"} <= channels.keys():
        return None
    key = candidates(tables[table], reading, usual=True).get("channel")
    return (key[0], channels["id"][0], channels["lang"][0]) if key else None


def default_query(tables: Tables, reading: Reading, after_join: str = "") -> str:
    """`after_join` restores the table's order in a database where looking up languages upsets it."""
    table = article_table(tables, reading)
    language = ""
    if join := channel_languages(tables, table, reading):
        key, id, lang = map(quoted, (tables[table][join[0]], tables[CHANNELS][join[1]], tables[CHANNELS][join[2]]))
        language = f", (SELECT max(c.{lang}) FROM {CHANNELS} c WHERE c.{id} = a.{key}) AS lang"
    return f"SELECT a.*{language} FROM {quoted(table)} a {after_join if language else ''}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def user_query(reading: Reading) -> str:
    return (reading.settings.query or "").strip().rstrip(";")


def row_count(cursor: Any, query: str, reading: Reading) -> int:
    """Counted only for a survey, which estimates the whole from a sample."""
    if not reading.sampling:
        return 1
    cursor.execute(f"SELECT count(*) FROM ({query}\n) AS counted")
    return max(int(cursor.fetchall()[0][0]), 1)


def records(names: Sequence[str], rows: Iterable[Sequence[Any]], total: int, reading: Reading) -> Iterator[Record]:
    recognise(names, reading)
    pick = picker(names, reading)
    for number, row in enumerate(rows, 1):
        reading.share_read = number / total
        yield pick(number, row)


def grouped(pairs: Iterable[Sequence[str]]) -> Tables:
    """From (table, column) pairs."""
    tables: dict[str, list[str]] = {}
    for table, column in pairs:
        tables.setdefault(table, []).append(column)
    return tables
