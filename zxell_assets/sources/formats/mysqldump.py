"""The articles in a MySQL or MariaDB dump, streamed, with the languages of their channels."""

import re
from collections.abc import Iterator

from zxell_assets.sources import streams
from zxell_assets.sources.columns import candidates, recognise
from zxell_assets.sources.picking import picker
from zxell_assets.sources.reading import FIELDS, BadRow, Item, Reading, Record
from zxell_assets.sources.sql_dump import Dump, Table, value_of
from zxell_assets.sources.tables import CHANNELS, ITEMS, Tables, article_table, channel_languages

# These write backslashes as they are, so reading them by MySQL's rules would change their text.
OTHER_DIALECT = re.compile(rb"(?:--\s*)*PostgreSQL database (?:cluster )?dump|PRAGMA foreign_keys|BEGIN TRANSACTION;")
LANG, PUB_DATE = FIELDS.index("lang"), FIELDS.index("pub_date")


def read(reading: Reading) -> Iterator[Item]:
    if OTHER_DIALECT.match(streams.head(reading)):
        cause = "only dumps of MySQL and MariaDB can be read, so load this one into its database"
        raise reading.refusal(cause, 'url = "that database" and a query, in place of path')
    tables, languages = _contents(Reading(reading.origin, reading.settings))
    wanted = article_table(tables, reading)
    recognise(tables[wanted], reading)
    dump, number = Dump(reading), 0
    for table in dump.tables(watched=wanted):
        if table.name != wanted or not table.has_rows:
            continue
        found = recognise(table.columns, reading)
        pick, join = (
            picker(table.columns, reading, value_of),
            channel_languages({**tables, wanted: table.columns}, wanted, reading),
        )
        in_utc = "pub_date" in found and table.columns[found["pub_date"][0]] in table.timestamps
        if join:
            reading.mapping["lang"] = CHANNELS
        for literals in dump.rows(len(table.columns)):
            number += 1
            if isinstance(literals, bytes):
                yield BadRow(number, f"not {len(table.columns)} plain values", literals)
                continue
            record = pick(number, literals)
            values = list(record.values)
            if join:
                values[LANG] = languages.get(value_of(literals[join[0]]))
            if in_utc and (moment := values[PUB_DATE]):
                values[PUB_DATE] = moment + b"Z"
            yield Record(number, values, record.own)


def _contents(reading: Reading) -> tuple[Tables, dict[bytes | None, bytes | None]]:
    """A first pass for the tables and the channels' languages. It ends as soon as nothing further on can matter."""
    dump, wanted, tables = Dump(reading), reading.settings.table or ITEMS, {}
    languages: dict[bytes | None, bytes | None] = {}
    for table in dump.tables():
        if table.has_rows and not table.columns and table.name == wanted:
            raise reading.refusal(f"the columns of {wanted} are not named: dump it again with --complete-insert")
        tables[table.name] = table.columns
        if table.name == CHANNELS and table.has_rows:
            languages |= dict(_languages(dump, table, reading))
        if table.name == wanted and (languages or "lang" in candidates(table.columns, reading)):
            break
    return tables, languages


def _languages(dump: Dump, table: Table, reading: Reading) -> Iterator[tuple[bytes | None, bytes | None]]:
    found = candidates(table.columns, reading, usual=True)
    if "id" in found and "lang" in found:
        for literals in dump.rows(len(table.columns)):
            if not isinstance(literals, bytes):
                yield value_of(literals[found["id"][0]]), value_of(literals[found["lang"][0]])
