"""The certified articles by split, in the layout that `datasets`, datatrove and Dolma read."""

from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from isal import igzip

from zxell_assets.corpus.certified import ARTICLES, certified_articles
from zxell_assets.project.folder import Project
from zxell_assets.show.report.figures import bytes_by_source, funnel, kinds_of_sources
from zxell_assets.store.certificates import Chain, certified
from zxell_assets.store.parts import store_of
from zxell_assets.training.model_card import as_text, checks_of, markdown_table
from zxell_model.errors import BadInput
from zxell_model.files import new_folder
from zxell_model.shard_format import SPLITS

# Readers share out files, not rows.
_FILE_BYTES = 500_000_000
_METADATA = ("kind", "channel", "lang", "pub_date")
_ENDINGS = {"parquet": "parquet", "jsonl": "jsonl.gz"}


def export_corpus(project: Project, format: str, target: Path) -> None:
    if format not in _ENDINGS:
        raise BadInput(f"There is no format {format}. The formats are {', '.join(_ENDINGS)}.")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f"{target} is not empty. Remove it, or name a new folder.")
    with store_of(project).locked(), new_folder(target) as folder:
        chain, written = certified(project, "split_boundaries"), []
        for split in SPLITS:
            for number, batches in groupby(_numbered(certified_articles(project, chain, split)), lambda pair: pair[0]):
                path = folder / "documents" / split / f"{number:05}.{_ENDINGS[format]}"
                path.parent.mkdir(parents=True, exist_ok=True)
                (_write_parquet if format == "parquet" else _write_lines)(
                    path, (_as_documents(each) for _, each in batches)
                )
                written.append(split)
        (folder / "README.md").write_text(_card(project, chain, dict.fromkeys(written)), encoding="utf-8")


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterable[tuple[int, pa.RecordBatch]]:
    size = 0
    for batch in batches:
        yield size // _FILE_BYTES, batch
        size += batch.nbytes


def _as_documents(batch: pa.RecordBatch) -> pa.RecordBatch:
    # A column that is null in a file's first rows would have no type for a reader of JSON.
    columns = [batch[name] for name in _METADATA[:-1]] + [
        pc.strftime(batch["pub_date"], "%Y-%m-%dT%H:%M:%S UTC").fill_null("")
    ]
    metadata = pa.StructArray.from_arrays(columns, list(_METADATA))
    return pa.record_batch(
        {"id": batch["id"], "text": batch["text"], "source": batch["source_name"], "metadata": metadata}
    )


def _write_parquet(path: Path, batches: Iterable[pa.RecordBatch]) -> None:
    schema = _as_documents(pa.RecordBatch.from_pylist([], ARTICLES)).schema
    with pa.OSFile(bytes(path), "wb") as file, closing(pq.ParquetWriter(file, schema, compression="zstd")) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_lines(path: Path, batches: Iterable[pa.RecordBatch]) -> None:
    with igzip.IGzipFile(path, "wb") as file:
        for batch in batches:
            file.write(b"".join(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch.to_pylist()))


def _card(project: Project, chain: Chain, splits: Iterable[str]) -> str:
    files = [f"  - split: {split.replace('val', 'validation')}\n    path: documents/{split}/*" for split in splits]
    cleaned = chain["cleaned_articles"].facts
    parts = [
        "\n".join(["---", "configs:", "- config_name: default", "  data_files:", *files, "---"]),
        f"# {as_text(project.folder.name)}",
        "Cleaned, deduplicated and split with zxell. The texts are under their sources' terms.",
        f"E-mail addresses and phone numbers are {'' if cleaned['personal_data_masked'] else 'not '}masked.",
        "## Sources and languages",
        *map(markdown_table, (kinds_of_sources(chain), chain["split_boundaries"].facts["languages"])),
        "## What was removed",
        *map(markdown_table, (funnel(chain), bytes_by_source(chain))),
        *(
            ["A person overruled zxell's rules for these articles:", markdown_table(cleaned["overruled"])]
            if "overruled" in cleaned
            else []
        ),
        "## Checks",
        markdown_table(checks_of(chain)),
    ]
    return "\n\n".join(parts) + "\n"
