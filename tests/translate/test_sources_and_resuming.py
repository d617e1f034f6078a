import csv
import json
import sqlite3
import subprocess
import threading
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.projects import ZXELL, Folder
from tests.translate.server import into_german
from tests.translate.supplies import bare_project, english, write_documents
from zxell_assets.show.status import standings
from zxell_assets.store.parts import store_of
from zxell_assets.translate.source import gather_source
from zxell_model.errors import BadInput

DOCUMENTS = [
    {"id": "007", "text": 'One, "two".\n\nThree;  four.', "cluster": "5", "place": "Köln"},
    {"id": "b", "text": "Five.", "cluster": "6", "place": "Lyon"},
]


def source_of(path, name):
    project = bare_project(path, source=name)
    rows = store_of(project).read_table(gather_source(project, {}).files["documents"][0]).to_pylist()
    return [{"id": row["id"], "text": row["text"], **json.loads(row["metadata"])} for row in rows]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.csv", "excel [1].csv", "nested.jsonl"])
def test_every_format_keeps_ids_text_and_metadata(tmp_path, name):
    path = tmp_path / name
    if name.endswith(".csv"):
        by_excel = name.startswith("excel")
        with path.open("w", newline="", encoding="utf-8-sig" if by_excel else "utf-8") as file:
            header = ["ID", "Text", "cluster", "place"] if by_excel else DOCUMENTS[0]
            csv.writer(file, delimiter=";" if by_excel else ",").writerows([header, *map(dict.values, DOCUMENTS)])
    elif name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist(DOCUMENTS), path)
    elif name.endswith(".json"):
        path.write_text(json.dumps(DOCUMENTS, indent=1))
    elif name.startswith("nested"):
        nested = [
            {"id": a, "text": b, "metadata": {"cluster": c, "place": d}} for a, b, c, d in map(dict.values, DOCUMENTS)
        ]
        write_documents(Folder(tmp_path), nested, name)
    else:
        path.write_text("\n\n".join(map(json.dumps, DOCUMENTS)), encoding="utf-8-sig")
    assert source_of(tmp_path, name) == DOCUMENTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"id": 1, "text": "A."}\n{"id": "1", "text": "B."}', 'more than one document has the id "1"'),
        ('{"id": 1, "prose": "A."}', "has no column `text`, only id, prose"),
        ('{"id": 1, "text": ["A."]}', "its text is list"),
        ('{"id": 1, "text": "A."}\n{"id": 2, "te', "cannot be read as jsonl"),
        ("", "it is empty"),
    ],
)
def test_a_bad_source_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "a.jsonl").write_text(content)
    with pytest.raises(BadInput, match=f"translate.source.*{message}"):
        source_of(tmp_path, "a.jsonl")


def test_after_a_kill_every_document_is_there_once_and_finished_ones_are_not_translated_again(server, tmp_path):
    folder, documents = Folder(tmp_path), [{"id": n, "text": each["text"][:300]} for n, each in enumerate(english(20))]
    folder.configure(translate=server.settings | {"source": write_documents(folder, documents), "concurrency": 1})
    midway, killed = threading.Event(), threading.Event()

    def stall_at_the_ninth(text):
        if len(server.requests) == 9:
            midway.set()
            killed.wait()
        return into_german(text)

    server.translate = stall_at_the_ninth
    with subprocess.Popen([ZXELL, "run", "--until", "translated_documents", "-C", tmp_path]) as run:
        assert midway.wait(120)
        run.kill()
    killed.set()
    folder.run("translated_documents")
    assert sorted(folder.query("SELECT id::INT, source FROM translated_documents")) == [
        (each["id"], each["text"]) for each in documents
    ]
    assert len(server.requests) == len(documents) + 1


def test_only_new_changed_and_damaged_documents_are_translated(server, tmp_path):
    folder, documents = Folder(tmp_path), [{"id": n, "text": each["text"][:300]} for n, each in enumerate(english(12))]
    folder.configure(translate=server.settings | {"source": write_documents(folder, documents[:10])})
    folder.run("translated_documents", shards=("train_001", "train_001"))
    assert 0 < len(server.requests) == len(folder.query("FROM translated_documents")) < 10
    assert standings(folder.open())["translated_documents"].why == "train_000 not built yet"
    folder.run("translated_documents", shards=("train_000", "train_000"))
    assert len(server.requests) == len(folder.query("FROM translated_documents")) == 10

    with closing(sqlite3.connect(*tmp_path.glob("data/store/translations/*.sqlite"))) as journal, journal:
        journal.execute("UPDATE translations SET record = replace(record, 'e', 'x') WHERE rowid = 1")
    copy, blank = {**documents[0], "id": "copy"}, {"id": "blank", "text": None}
    write_documents(folder, [*reversed(documents), copy, blank])
    folder.run("translated_documents", "shards.train=5")
    assert (len(server.requests), len(folder.query("FROM translated_documents"))) == (13, 13)
    assert folder.query("FROM rejected_translations") == [("blank", "empty_source")]
