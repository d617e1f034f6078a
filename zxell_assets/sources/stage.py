"""`raw_articles`: the sources' rows as Parquet parts, and a ledger that gives each a number and a unique id."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import combine, hash_texts
from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.project.wording import counted, excerpt, listed, percent
from zxell_assets.project.workers import Task
from zxell_assets.sources.ids import unique_ids
from zxell_assets.sources.kinds import evidence_columns
from zxell_assets.sources.labelling import with_kinds
from zxell_assets.sources.links import link_hashes
from zxell_assets.sources.reading import WHOLE_FILE
from zxell_assets.sources.schema import BAD_ROWS, TEXT_COLUMNS
from zxell_assets.sources.sources import Batch, Piece
from zxell_assets.sources.watching import listings_of, pieces_by_source, sources_stamp
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Outcome
from zxell_assets.store.parts import Files, Store, Stored, merged, store_of
from zxell_assets.store.tasks import run_stored
from zxell_model.errors import BadInput

MAX_BAD_SHARE = 0.01
# A handful of bad rows is no pattern, unless the file has little else.
FEW_BAD_ROWS = 10
# One that could not be cut, such as a compressed file, would leave the other cores idle.
_LARGE_PIECE_BYTES = 60_000_000


def read_sources(project: Project, upstream: Chain) -> Outcome:
    listings = listings_of(project)
    by_source = pieces_by_source(project, listings)
    pieces = [piece for own in by_source.values() for piece in own]
    tasks = [Task((piece,), piece.size, piece.stamp and (piece.name, piece.stamp)) for piece in pieces]
    stored = run_stored(project, "Reading sources", _store_piece, tasks)
    files, counts = merged(stored), (sum(part.rows for part in own["articles"]) for own in stored)
    rows = {name: sum(islice(counts, len(own))) for name, own in by_source.items()}
    if not files["articles"]:
        bad_rows = _bad_rows(store_of(project), files["bad_rows"])
        raise BadInput("\n".join(["The sources hold no articles.", *_examples(bad_rows)]))
    ledger = pa.concat_tables(store_of(project).read_tables(files["keys"])).combine_chunks()
    ids = unique_ids(ledger)
    renamed = pc.sum(pc.not_equal(ids, ledger["id"]).fill_null(True)).as_py()
    ledger, kinds, inferred = with_kinds(project, ledger.set_column(0, "id", ids), rows)
    ignored = [name for listing in listings.values() for name in listing.ignored]
    files["ledger"] = [store_of(project).put_table("ledger", ledger)]
    bad_rows = _bad_rows(store_of(project), files["bad_rows"])
    facts = {
        "articles": ledger.num_rows,
        "text_megabytes": round(pc.sum(ledger["raw_bytes"]).as_py() / 1e6, 1),
        "bad_rows": bad_rows.num_rows,
        "ids_made": renamed,
        "languages": _by_language(ledger),
        "kinds": kinds,
        "sources": _by_source(ledger, bad_rows)[:50],
        **({"ignored_files": listed(ignored)} if ignored else {}),
        "_inferred_kinds": inferred,
        "_sources_stamp": sources_stamp(pieces),
        "_columns": ledger.column_names,
    }
    return Outcome(files, facts, _check_bad_rows(ledger, bad_rows))


def _store_piece(store: Store, piece: Piece) -> Files:
    files: Files = {"articles": [], "keys": [], "bad_rows": []}
    for articles, bad_rows in _read_ahead(piece) if piece.size > _LARGE_PIECE_BYTES else piece.read():
        if articles.num_rows:
            articles = articles.combine_chunks()
            # zstd would save a third of their room, and cost a fourteenth of a build's time.
            files["articles"].append(store.put_table("raw", articles, "lz4"))
            files["keys"].append(store.put_table("keys", _keys(articles, piece.settings)))
        if bad_rows.num_rows:
            files["bad_rows"].append(store.put_table("bad_rows", bad_rows))
    return files


def _read_ahead(piece: Piece) -> Iterator[Batch]:
    """On a thread of its own, while the last batch is stored."""
    batches = piece.read()
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while batch := coming.result():
            coming = reader.submit(next, batches, None)
            yield batch


def _keys(articles: pa.Table, source: SourceSettings) -> pa.Table:
    """What later stages need of each row without reading its text."""
    title, description, content, url = (hash_texts(articles[name]) for name in (*TEXT_COLUMNS, "url"))
    sizes = sum(pc.binary_length(articles[name]).fill_null(0).to_numpy() for name in TEXT_COLUMNS)
    return pa.table(
        {
            "id": articles["id"],
            **{name: articles[name].dictionary_encode() for name in ("channel", "lang", "source")},
            "pub_date": articles["pub_date"],
            "raw_bytes": pa.array(sizes, pa.int32()),
            "row_hash": combine(title, description, content, url),
            "title_hash": title,
            "link_hash": link_hashes(articles["url"]),
            **evidence_columns(articles, source),
        }
    )


def _bad_rows(store: Store, parts: list[Stored]) -> pa.Table:
    return pa.concat_tables([BAD_ROWS.empty_table(), *(store.read_table(part).cast(BAD_ROWS) for part in parts)])


def _by_language(ledger: pa.Table) -> list[dict[str, object]]:
    wanted = [([], "count_all"), ("raw_bytes", "sum"), ("channel", "count_distinct"), ("pub_date", "min_max")]
    rows = ledger.group_by("lang").aggregate(wanted).to_pylist()
    return [
        {
            "lang": row["lang"],
            "articles": row["count_all"],
            "megabytes": round(row["raw_bytes_sum"] / 1e6, 1),
            "channels": row["channel_count_distinct"],
            "first": str(row["pub_date_min_max"]["min"] or "")[:10],
            "last": str(row["pub_date_min_max"]["max"] or "")[:10],
        }
        for row in sorted(rows, key=lambda row: -row["raw_bytes_sum"])
    ]


def _counts(column: pa.ChunkedArray) -> dict[str, int]:
    return {row["values"]: row["counts"] for row in column.value_counts().to_pylist()}


def _by_source(ledger: pa.Table, bad_rows: pa.Table) -> list[dict[str, object]]:
    good, bad = _counts(ledger["source"]), _counts(bad_rows["source"])
    names = sorted(good | bad, key=lambda name: (-bad.get(name, 0), -good.get(name, 0), name))
    return [{"source": name, "articles": good.get(name, 0), "bad_rows": bad.get(name, 0)} for name in names]


def _examples(bad_rows: pa.Table) -> list[str]:
    return [
        f"  {excerpt(row['source'])}, row {row['source_row']}: {row['reason']}: {excerpt(row['excerpt'] or '', 100)}"
        for row in bad_rows.slice(0, 3).to_pylist()
    ]


def _check_bad_rows(ledger: pa.Table, bad_rows: pa.Table) -> list[Check]:
    lost = bad_rows.filter(pc.not_equal(bad_rows["source_row"], WHOLE_FILE))
    good, bad = _counts(ledger["source"]), _counts(lost["source"])
    tallies = [(excerpt(name), count, count + good.get(name, 0)) for name, count in bad.items()]
    tallies.append(("the sources", lost.num_rows, lost.num_rows + ledger.num_rows))
    too_many = [
        f"{count:,} of the {rows:,} rows of {name} ({percent(count / rows)}) cannot be read; the limit is 1%."
        for name, count, rows in tallies
        if count > MAX_BAD_SHARE * rows and (count > FEW_BAD_ROWS or 2 * count > rows > 2)
    ]
    details = [*_examples(bad_rows), "The view bad_rows in data/zxell.duckdb lists them all."]
    total = f"{counted(bad_rows.num_rows, 'row')} could not be read."
    advice = "Mend the file, or leave it out with `exclude` under [[sources]] in zxell.toml."
    return [
        Check(
            name="bad_row_share",
            passed=not too_many,
            message="\n".join([*too_many[:3], *details, advice]) if too_many else total,
        ),
        Check(
            name="all_rows_read",
            passed=not bad_rows.num_rows or bool(too_many),
            blocking=False,
            message="\n".join([total, *details]) if bad_rows.num_rows else "Every row was read.",
        ),
    ]
