import random
from collections import Counter
from contextlib import suppress

import pytest

from tests.documents import FAULTS, chapter, json_lines, manual, paragraphs, program, script, write_files
from tests.projects import Folder, news
from zxell_assets.project.source_settings import KINDS
from zxell_model.errors import Blocked

SCRAPS = [
    "  \t ",
    "\r\n\r\n",
    "\xad\x00",
    "e\u0301",
    "&amp;",
    "&nGt;",
    "<p>",
    "</div>",
    "<script>var a = 1;</script>",
    "<!-- note -->",
    "10<sup>3</sup>",
    "<pre> a\n  b</pre>",
    "<p hidden>Hidden words.</p>",
    " desk@example.org ",
    " +49 30 1234567 ",
    "\nSubscribe to our letter.\n",
    "\nLorem ipsum dolor sit amet, consectetur.\n",
    "日本語",
    "\u2581",
]
COUNTED = ("whitespace", "tags", "spelling", "heading")


def generated(rng, number):
    makers = [chapter, manual, program, script, *FAULTS.values(), *[lambda seed: "\n".join(paragraphs(seed, 3))] * 9]
    pieces = [rng.choice(makers)(rng.randrange(500)) for _ in range(rng.randrange(3))] + rng.sample(
        SCRAPS, rng.randrange(5)
    )
    rng.shuffle(pieces)
    content = rng.choice(["", "", "", "<!doctype html>"]) + "\n".join(pieces)
    return {"content": content, "title": f"Title <b>{number}</b>", "lang": rng.choice(["en", "en", "ja"])}


@pytest.mark.parametrize("seed", range(3))
def test_every_byte_of_every_source_is_accounted_for(tmp_path, seed):
    rng, folder = random.Random(seed), Folder(tmp_path)
    rows = {kind: [generated(rng, number) for number in range(80)] for kind in KINDS}
    write_files(tmp_path, {f"{kind}.jsonl": json_lines(own) for kind, own in rows.items()})
    sources = [{"path": f"{kind}.jsonl", "kind": kind} for kind in KINDS]
    folder.configure(sources=sources, clean={"mask_personal_data": bool(seed), "rescue_dumps": seed != 1})
    with suppress(Blocked):
        folder.build("cleaned_articles")
    for kind in KINDS:
        assert_balanced(folder, kind, sum(len(row["content"].encode()) for row in rows[kind]), "cleaned_articles")


def test_the_account_follows_the_articles_to_their_splits(tmp_path):
    rows = news(faults=True)
    folder = Folder.create(tmp_path, rows)
    folder.build("split_boundaries")
    kept = "unique_articles JOIN article_splits USING (id)"
    removed = assert_balanced(folder, "news", sum(len((row["content"] or "").encode()) for row in rows), kept)
    assert {"page_tree", "exact_duplicate", "tags"} <= removed.keys()


def assert_balanced(folder, source, read, kept_in):
    account = folder.query("SELECT change, reason, bytes FROM byte_account WHERE source = ?", source)
    totals = sum((Counter({change: size}) for change, _, size in account), Counter())
    [(kept,)] = folder.query(f"SELECT coalesce(sum(strlen(text)), 0) FROM {kept_in} WHERE source_name = ?", source)
    assert (totals["read"], totals["kept"]) == (read, kept)
    assert read + totals["added"] == kept + totals["removed"]
    removed = {reason: size for change, reason, size in account if change == "removed"}
    shown = folder.query("SELECT reason, sum(strlen(text)) FROM removed_text WHERE source_name = ? GROUP BY 1", source)
    assert dict(shown) == {reason: size for reason, size in removed.items() if reason not in COUNTED}
    return removed
