"""The whole graph on real news in four languages, clean and with the incident planted."""

import random
import re
import subprocess
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.projects import ZXELL, Folder
from zxell_assets.demo.dumps import as_ruby_dump

pytestmark = pytest.mark.xdist_group("real_news")


def initialised(path, source):
    subprocess.run([ZXELL, "init", path, "--source", source], check=True)
    return Folder(path)


def test_real_news_passes_with_defaults_and_decodes_back(shared_data, tmp_path):
    folder = initialised(tmp_path, shared_data / "news")
    done = folder.zxell("run", "--until", "shard_index")
    assert done.returncode == 0, done.stderr
    assert folder.tokenizer().get_piece_size() == 48_000
    assert folder.query("SELECT count(DISTINCT (lang, split)) FROM article_splits") == [(12,)]
    [(raw,)], rejected = folder.query("SELECT count(*) FROM raw_articles"), folder.rejected()
    assert folder.query("SELECT count(*) FROM article_splits") == [(raw - len(rejected),)]
    # The repeated paywall pages are junk indeed.
    no_loss = ("repeated_link", "exact_duplicate", "near_duplicate", "leak", "placeholder_page")
    assert sum(reason not in no_loss for reason in rejected.values()) < 0.005 * raw
    texts = folder.query("SELECT text FROM unique_articles JOIN article_splits USING (id)")
    assert sorted(folder.decoded()) == sorted(text for (text,) in texts)
    assert folder.encoded("val") == folder.tokenizer().encode(folder.decoded("val"))


def test_the_incident_is_rescued_or_stopped(shared_data, tmp_path):
    table = pq.read_table(shared_data / "news" / "en-allsides.parquet")
    rows, rng = table.to_pylist(), random.Random(0)
    planted = rng.sample([row for row in rows if len(row["content"] or "") > 500], round(0.0144 * len(rows)))
    openings = {row["id"]: " ".join(row["content"].lstrip("\ufeff\u200b").split()[:4]) for row in planted}
    for row in planted:
        paragraphs = [line for line in row["content"].split("\n") if line.strip()]
        row |= {"channel": "broken.example.org", "content": as_ruby_dump(row["title"], paragraphs, rng)}
    share = sum(len(row["content"]) for row in planted) / sum(len(row["content"] or "") for row in rows)
    assert 0.06 < share < 0.09
    pq.write_table(pa.Table.from_pylist(rows, table.schema), tmp_path / "en.parquet")
    folder = initialised(tmp_path / "project", tmp_path / "en.parquet")

    stopped = folder.zxell("run", "--set", "clean.rescue_dumps=false")
    assert stopped.returncode == 3
    assert "broken.example.org" in stopped.stderr
    assert not [*folder.path.rglob("*.model"), *folder.path.rglob("*.bin"), *folder.path.rglob("*.safetensors")]

    assert folder.zxell("run", "--until", "shard_index").returncode == 0
    texts = dict(folder.query("SELECT id, text FROM cleaned_articles WHERE channel = 'broken.example.org'"))
    # One of them is a page of forecast tables, which is set aside without the incident too.
    assert [folder.rejected()[id] for id in openings.keys() - texts.keys()] == ["repeated_text"]
    assert all(openings[id] in " ".join(text.split()) for id, text in texts.items())
    assert not any('"=>' in text for text in folder.decoded())


def test_planted_near_copies_are_found_in_each_language(shared_data, tmp_path):
    rng, rows, copies = random.Random(0), [], {}
    for path in sorted((shared_data / "news").glob("*.parquet")):
        real = rng.sample([row for row in pq.read_table(path).to_pylist() if len(row["content"] or "") > 800], 700)
        real = [{**row, "pub_date": "2020-01-01", "url": None} for row in real]
        for row, other in zip(real[:300], real[300:], strict=False):
            words = re.findall(r"..?" if row["lang"] == "ja" else r"\S+\s*", row["content"], re.DOTALL)
            for place in rng.sample(range(len(words)), len(words) // 100):
                words[place] = rng.choice(words)
            content = f"{other['title']}\n{''.join(words)}\n© {other['channel']}, {rng.randrange(2000, 2020)}"
            copies[f"copy-{row['id']}"] = {**row, "title": other["title"], "content": content, "pub_date": "2021-01-01"}
        rows += real
    folder = Folder.create(tmp_path, rows + [{**row, "id": id} for id, row in copies.items()])
    folder.build("unique_articles")
    rejected = folder.rejected()
    found = Counter(row["lang"] for id, row in copies.items() if rejected.get(id, "").endswith("duplicate"))
    assert len(found) == 4
    assert min(found.values()) >= 0.95 * 300
