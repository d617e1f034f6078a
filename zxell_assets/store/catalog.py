"""data/zxell.duckdb: views over the parts. It is replaced whole, so a user's open shell never locks a run out."""

import glob
import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import KINDS
from zxell_assets.store.certificates import Chain, latest_attempts
from zxell_assets.store.manifests import reason_names
from zxell_assets.store.parts import Store, Stored, store_of
from zxell_assets.store.reasons import BOILERPLATE
from zxell_assets.store.sealed import read_sealed, write_sealed

_TEXT = "id VARCHAR, channel VARCHAR, lang VARCHAR, pub_date TIMESTAMPTZ, text VARCHAR"
# Until its asset is built from the data that the other views show, a view is an empty table.
_EMPTY = {
    "raw_articles": _TEXT.replace("text VARCHAR", "title VARCHAR, description VARCHAR, content VARCHAR, url VARCHAR"),
    "cleaned_articles": _TEXT,
    "unique_articles": _TEXT,
    "rejected_articles": "id VARCHAR, reason VARCHAR",
    "article_splits": "id VARCHAR, lang VARCHAR, split VARCHAR",
    "bad_rows": "source VARCHAR, source_row BIGINT, reason VARCHAR, excerpt VARCHAR",
    "removed_text": "id VARCHAR, reason VARCHAR, text VARCHAR, source_name VARCHAR",
    "byte_account": "source VARCHAR, change VARCHAR, reason VARCHAR, bytes BIGINT",
    "boilerplate_lines": "channel VARCHAR, line VARCHAR, times BIGINT",
}


def publish(project: Project) -> None:
    store, record = store_of(project), store_of(project).folder / "catalog.json"
    chain = latest_attempts(project)
    views = dict(_views(store, chain))
    if project.settings.translate:
        from zxell_assets.store.translation_views import translation_views

        views |= translation_views(store, chain)
    written = read_sealed(record)
    if written and written["views"] == digest(views) and store.intact(Stored(*written["file"])):
        return
    import duckdb

    # Built elsewhere, since DuckDB misplaces its log where a folder's name has a question mark.
    with TemporaryDirectory() as folder, duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        scratch = Path(folder) / "catalog.duckdb"
        # An old storage version, so that older clients open it too.
        db.execute(f"ATTACH {quoted(str(scratch))} AS zxell (STORAGE_VERSION 'v1.0.0'); USE zxell; CREATE SCHEMA store")
        for name, query in views.items():
            db.execute(f"CREATE VIEW {name} AS {query}")
        for name in _EMPTY.keys() - views.keys():
            db.execute(f"CREATE TABLE {name} ({_EMPTY[name]})")
        db.execute("USE memory; DETACH zxell")
        catalog = store.put_at(project.catalog, scratch.read_bytes())
    write_sealed(record, {"views": digest(views), "file": catalog})


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def numbered(store: Store, parts: list[Stored], sizes: list[int] | None = None, row: str = "file_row_number") -> str:
    """The parts' rows, with `n` counting through all of them."""
    paths = ", ".join(dict.fromkeys(quoted(glob.escape(str(store.path_of(part)))) for part in parts))
    firsts = zip(parts, accumulate(sizes or [part.rows for part in parts], initial=0), strict=False)
    names = ", ".join(f"({quoted(part.path[-40:])}, {first})" for part, first in firsts)
    return (
        f"SELECT p.*, f.first_n + p.{row} AS n FROM read_parquet([{paths}], filename = true, file_row_number = true, "
        f"hive_partitioning = false) p JOIN (VALUES {names}) f(part, first_n) ON right(p.filename, 40) = f.part"
    )


def _views(store: Store, chain: Chain) -> Iterator[tuple[str, str]]:
    if "raw_articles" not in chain:
        return
    raw = chain["raw_articles"].files
    keys = "k.id, k.channel::VARCHAR AS channel, k.lang::VARCHAR AS lang, k.pub_date"
    # Stores up to format 2 have neither names nor kinds, nor a record of what was removed.
    has_kinds = "kind" in chain["raw_articles"].facts["_columns"]
    source = f"k.source_name::VARCHAR AS source_name, {list(KINDS)}[k.kind + 1] AS kind"
    source = source if has_kinds else "NULL::VARCHAR AS source_name, 'news' AS kind"
    yield "store.keys", numbered(store, raw["ledger"])
    columns = "r.title, r.description, r.content, r.url, r.source, r.source_row"
    columns += f", {'r.path' if has_kinds else 'NULL::VARCHAR AS path'}, {source}"
    yield (
        "raw_articles",
        f"SELECT {keys}, {columns} FROM ({numbered(store, raw['articles'])}) r JOIN store.keys k USING (n)",
    )
    if raw["bad_rows"]:
        yield "bad_rows", f"SELECT source, source_row, reason, excerpt FROM ({numbered(store, raw['bad_rows'])})"
    if "cleaned_articles" not in chain:
        return

    cleaned = chain["cleaned_articles"].files
    yield "store.edits", numbered(store, cleaned["edits"], [part.rows for part in cleaned["text"]], row='"row"')
    yield (
        "boilerplate_lines",
        "SELECT k.channel, e.text AS line, count(*) AS times "
        "FROM store.edits e JOIN store.keys k USING (n) GROUP BY 1, 2",
    )
    yield (
        "store.texts",
        "SELECT n, CASE WHEN e.lines IS NULL THEN t.text "
        "ELSE array_to_string(list_select(string_split(t.text, chr(10)), "
        "[i FOR i IN range(1, len(string_split(t.text, chr(10))) + 1) IF NOT list_contains(e.lines, i - 1)]), chr(10)) "
        f"END AS text FROM ({numbered(store, cleaned['text'])}) t "
        "LEFT JOIN (SELECT n, list(line) AS lines FROM store.edits GROUP BY n) e USING (n)",
    )
    ledgers = {
        asset: f"({numbered(store, chain[asset].files['ledger'])}) l JOIN store.keys k USING (n)"
        for asset in ("cleaned_articles", "unique_articles", "split_boundaries")
        if asset in chain
    }
    if "scores" in cleaned:
        yield "article_scores", f"SELECT k.id, l.score FROM {ledgers['cleaned_articles']}"
    for asset in sorted(ledgers.keys() & _EMPTY.keys()):
        yield (
            asset,
            f"SELECT {keys}, t.text, {source} FROM {ledgers[asset]} JOIN store.texts t USING (n) WHERE l.reason = 0",
        )
    reasons = " ".join(f"WHEN {code} THEN {quoted(name)}" for code, name in reason_names(chain).items())
    original = "l.original" if len(ledgers) > 1 else "-1"
    yield (
        "rejected_articles",
        f"SELECT k.id, CASE l.reason {reasons} END AS reason, k.channel, k.lang, k.pub_date, o.id AS original_id "
        f"FROM {[*ledgers.values()][-1]} LEFT JOIN store.keys o ON o.n = {original} WHERE l.reason > 0",
    )
    if has_kinds:
        books = numbered(store, cleaned["removed"], [part.rows for part in cleaned["text"]], row='"row"')
        spans = (
            f"SELECT n, reason, text FROM ({books}) WHERE text IS NOT NULL "
            f"UNION ALL SELECT n, '{BOILERPLATE}', text FROM store.edits "
            f"UNION ALL SELECT n, CASE l.reason {reasons} END, t.text FROM {[*ledgers.values()][-1]} "
            "JOIN store.texts t USING (n) WHERE l.reason > 0 AND t.text <> ''"
        )
        named = "k.id, s.reason, s.text, k.source_name::VARCHAR AS source_name"
        yield "removed_text", f"SELECT {named} FROM ({spans}) s JOIN store.keys k USING (n)"
        if account := chain[[*ledgers][-1]].facts["bytes"]:
            shape = quoted('[{"source": "VARCHAR", "change": "VARCHAR", "reason": "VARCHAR", "bytes": "BIGINT"}]')
            yield "byte_account", f"SELECT unnest(from_json({quoted(json.dumps(account))}, {shape}), recursive := true)"
    if "split_boundaries" in chain:
        yield (
            "article_splits",
            f"SELECT k.id, k.lang, ['train', 'val', 'test'][l.split + 1] AS split FROM {ledgers['split_boundaries']} "
            "WHERE l.reason = 0",
        )
