"""The syntax of a MySQL or MariaDB dump: its tables, and the rows of its INSERT statements."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa

from zxell_assets.sources import streams
from zxell_assets.sources.limits import RECORD_BYTES
from zxell_assets.sources.reading import Reading
from zxell_assets.sources.sql_cells import Cells
from zxell_assets.sources.values import raw_excerpt
from zxell_model.errors import BadInput

NAME = rb"""(?:`(?:[^`]|``)++`|"[^"]++"|[\w$]++)"""
TABLE = rb"(?:%s\.)?(?P<table>%s)" % (NAME, NAME)
STRING = rb"'[^'\\]*+(?:(?:\\.|'')[^'\\]*+)*+'"
VALUE = rb"(?:(?:_\w++\s*+|[xXbBnN])?%s|[^,()'\s]++)" % STRING
# Dumps escape line ends within strings, so a statement is found by the start of its line.
LANDMARK = re.compile(
    rb"(?i)\n(?:(?P<create>CREATE TABLE)|(?P<insert>INSERT|REPLACE)\b|DELIMITER (?P<delimiter>\S+)"
    rb"|(?P<begins>-- (?:MySQL|MariaDB) dump|LOCK TABLES)|(?P<ends>-- Dump completed|UNLOCK TABLES))"
)
STRAY_ROWS = re.compile(rb"(?i)\n\([\d']|\bINTO\s++%s[^\n]{0,2000}?VALUES" % NAME)
CREATE = re.compile(rb"(?is)\s++(?:IF NOT EXISTS\s++)?%s\s*+\((?P<body>(?:%s|%s|[^;'`])*+);" % (TABLE, STRING, NAME))
TOKEN = re.compile(rb"(?s)%s|%s|[(),]" % (STRING, NAME))
NOT_COLUMNS = b"PRIMARY UNIQUE KEY INDEX FULLTEXT SPATIAL VECTOR CONSTRAINT FOREIGN CHECK PERIOD".split()
INSERT = re.compile(
    rb"(?i)(?:\s++(?:IGNORE|DELAYED|LOW_PRIORITY))*+\s++INTO\s++%s\s*+(?:\((?P<names>(?:%s|[\s,])*+)\))?\s*+VALUES?"
    % (TABLE, NAME)
)
ROW_END = rb"\)\s*+(?:(?P<more>,)|;|ON DUPLICATE)"
ANY_ROW = re.compile(rb"(?s)\s*+\((?:%s|\((?:%s|[^()'])*+\)|[^()'])*+%s" % (STRING, STRING, ROW_END))


class Table(NamedTuple):
    name: str
    columns: list[str]
    timestamps: frozenset[str]
    """Columns of the type TIMESTAMP, which a dump gives in UTC."""
    has_rows: bool
    """True for an INSERT, whose rows come next."""


class Dump:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.blocks = streams.line_blocks(streams.utf8_blocks(reading), reading)
        self.text, self.at = b"\n", 0

    def tables(self, watched: str | None = None) -> Iterator[Table]:
        """Each CREATE TABLE and INSERT. Rows that are not asked for are passed over without being parsed.

        All rows of the table `watched` must be asked for. Any that would be passed over are a sign of damage.
        """
        created: dict[str, Table] = {}
        unfinished, in_routine = 0, False
        current = None
        while landmark := self._next_landmark(watchful=watched is not None and current == watched and not in_routine):
            if landmark["delimiter"]:
                in_routine = landmark["delimiter"] != b";"
            elif in_routine:
                continue
            elif landmark["begins"] or landmark["ends"]:
                unfinished = unfinished + 1 if landmark["begins"] else max(unfinished - 1, 0)
            elif landmark["create"]:
                table = _created(self._take(CREATE))
                created[table.name], current = table, table.name
                yield table
            else:
                insert = self._take(INSERT)
                current = _name(insert["table"])
                table = created.get(current, Table(current, [], frozenset(), False))
                columns = list(map(_name, re.findall(NAME, insert["names"] or b"")))
                yield table._replace(columns=columns or table.columns, has_rows=True)
        if unfinished:
            raise self.reading.refusal("the dump is truncated: it stops before its closing lines")

    def rows(self, cells: Cells) -> Iterator[pa.Table | bytes]:
        """Adds the current INSERT's rows to `cells`, and yields them when it is full.

        A row that has not a value for each column is yielded as its text, after those before it.
        """
        pattern, ended = _row_pattern(len(cells.names)), False
        while not ended:
            self.at, ended = cells.add_plain_rows(self.text, self.at)
            if not (ended or cells.is_full):
                whole = self._take(ANY_ROW)
                ended = not whole["more"]
                if row := pattern.match(whole[0]):
                    cells.add(row.groups()[:-1])
                else:
                    yield from (cells.taken(), whole[0])
            if cells.is_full:
                yield cells.taken()

    def _next_landmark(self, watchful: bool) -> re.Match[bytes] | None:
        while True:
            landmark = LANDMARK.search(self.text, self.at)
            end = landmark.start() if landmark else len(self.text)
            if watchful and (stray := STRAY_ROWS.search(self.text, self.at, end)):
                raise self._corrupt(stray.start())
            self.at = landmark.end() if landmark else max(end - 1, self.at)
            if landmark or not self._widen():
                return landmark

    def _corrupt(self, at: int) -> BadInput:
        return self.reading.refusal(f'the dump is truncated or corrupt at "{raw_excerpt(self.text[at : at + 60])}"')

    def _take(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        while not (found := pattern.match(self.text, self.at)):
            if len(self.text) - self.at > RECORD_BYTES or not self._widen():
                raise self._corrupt(self.at)
        self.at = found.end()
        return found

    def _widen(self) -> bool:
        wider = streams.widened(self.text[self.at :], self.blocks)
        if wider is not None:
            self.text, self.at = wider, 0
        return wider is not None


@lru_cache
def _row_pattern(width: int) -> re.Pattern[bytes]:
    return re.compile(rb"(?s)\s*+\(%s%s" % (b",".join([rb"\s*+(%s)\s*+" % VALUE] * width), ROW_END))


def _name(written: bytes) -> str:
    return (written[1:-1].replace(b"``", b"`") if written[:1] in b'`"' else written).decode(errors="replace")


def _created(create: re.Match[bytes]) -> Table:
    definitions: list[list[bytes]] = [[]]
    depth = 0
    for token in TOKEN.findall(create["body"]):
        depth += (token == b"(") - (token == b")")
        if depth < 0:
            break
        if token == b"," and not depth:
            definitions.append([])
        else:
            definitions[-1].append(token)
    columns = [words for words in definitions if len(words) > 1 and words[0].upper() not in NOT_COLUMNS]
    types = {_name(words[0]): words[1].lower() for words in columns}
    timestamps = frozenset(name for name, type in types.items() if type == b"timestamp")
    return Table(_name(create["table"]), list(types), timestamps, False)
