import random

import pyarrow as pa
import pytest

from tests.documents import WORDS, json_lines, paragraphs, program, project_of, write_files
from tests.projects import Folder, news
from zxell_assets.steps.articles import BODY_ONLY, as_articles, repaired
from zxell_assets.steps.web import WEB_FILTERS
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput, Blocked

TEXT = "\n".join(paragraphs(1, 4))
RNG = random.Random(0)


def words(count):
    return " ".join(RNG.choices(TEXT.replace(".", "").split(), k=count))


def reasons_for(text, lang="en"):
    batch = repaired(as_articles(pa.array([text]), lang), BODY_ONLY, "web")
    return {finding.name for step in WEB_FILTERS for finding in step.run(batch)}


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("gopher_length", "It is short. That was all. We have to go."),
        ("gopher_word_length", " ".join(word * 4 for word in TEXT.split())),
        ("gopher_symbols", TEXT.replace(" ", " #")),
        ("gopher_lines", "\n".join(f"{words(12)}..." for _ in range(9))),
        ("gopher_letters", " ".join(f"{word} {number}" for number, word in enumerate(TEXT.split()))),
        ("gopher_stop_words", " ".join(RNG.choices(WORDS, k=80))),
        ("gopher_repetition", f"{TEXT} {TEXT[:400]}"),
        ("c4_braces", f"{TEXT} It sets {{x}}."),
        ("c4_sentences", f"{words(90)}."),
        ("c4_policy_line", f"{TEXT}\nThis site uses cookies."),
        ("fineweb_line_ends", "\n".join(words(12) for _ in range(9))),
        ("fineweb_short_lines", TEXT + "".join(f"\n{word}." for word in WORDS)),
        ("fineweb_repeated_lines", TEXT + "\n" + TEXT.split("\n")[0]),
    ],
    ids=lambda value: value[:24],
)
def test_each_rule_fires_and_spares_prose(reason, text):
    assert reason in reasons_for(text)
    assert not reasons_for(TEXT)


def test_scripts_without_spaces_and_preformatted_text_pass():
    japanese = [row["content"] for row in news() if row["lang"] == "ja" and len(row["content"]) > 300]
    assert sum(bool(reasons_for(text, "ja") - {"gopher_repetition"}) for text in japanese) == 0
    assert reasons_for(japanese[0][:60], "ja") >= {"gopher_length"}
    listing = (program(3) * 3).replace("<", "&lt;")
    assert not reasons_for(f"<p>{TEXT}</p><pre>{listing}</pre>")


def test_what_they_drop_is_no_junk_and_hosts_can_be_blocked(tmp_path):
    rows = [
        {
            "id": str(n),
            "url": f"https://{['a.example', 'x.spam.example'][n == 39]}/{n}",
            "text": "\n".join(paragraphs(n, 4 if n % 5 else 1))[: 5000 if n % 5 else 60 + n // 5],
        }
        for n in range(40)
    ]
    write_files(tmp_path, {"hosts.txt": "# A list\n0.0.0.0 spam.example\n"})
    folder = project_of(
        tmp_path, {"a.jsonl": json_lines(rows)}, {"kind": "web"}, clean={"blocked_hosts": ["hosts.txt"]}
    )
    folder.build("cleaned_articles")
    rejected = folder.rejected()
    assert rejected["39"] == "blocked_host" and all(rejected[str(n)].startswith("gopher_") for n in range(0, 40, 5))
    folder.build("cleaned_articles", "clean.web_filters=false")
    assert folder.rejected() == {"39": "blocked_host"}


def adverts(count, seed):
    rows = [row for row in news(count, seed=seed) if row["lang"] == "en"]
    return [
        row | {"content": row["content"].replace(". ", f". Buy our {RNG.choice(WORDS)} today! ", 3)} for row in rows
    ]


@pytest.mark.parametrize("given_as", ["folders", "labels"])
def test_a_filter_is_learnt_from_examples(tmp_path, given_as):
    good, bad = [row for row in news(80, seed=1) if row["lang"] == "en"], adverts(80, 2)
    labelled = [{"text": row["content"], "Label": label} for label, rows in (("yes", good), (0, bad)) for row in rows]
    write_files(
        tmp_path, {"good/a.jsonl": json_lines(good), "bad.jsonl": json_lines(bad), "all.jsonl": json_lines(labelled)}
    )
    examples = {"good": ["good"], "bad": ["bad.jsonl"]} if given_as == "folders" else {"examples": "all.jsonl"}
    unwanted = adverts(10, 3)
    folder = Folder.create(
        tmp_path, [row for row in news() if row["lang"] == "en"] + unwanted, filter=examples | {"threshold": 0.5}
    )
    folder.build("cleaned_articles")
    assert read_manifest(store_of(folder.open()), "cleaned_articles").facts["filter"][0]["held_out_auc"] > 0.9
    low = {name for (name,) in folder.query("SELECT id FROM article_scores WHERE score < 0.5")}
    assert folder.rejected() == dict.fromkeys(low, "low_score")
    assert len(low & {row["id"] for row in unwanted}) >= 8 and len(low) < 25


def test_a_filter_that_has_learnt_nothing_takes_nothing_unnoticed(tmp_path):
    rows = [{"text": row["content"], "label": RNG.randrange(2)} for row in news(60, seed=1)]
    write_files(tmp_path, {"all.jsonl": json_lines(rows), "few.jsonl": json_lines(rows[:9])})
    folder = Folder.create(tmp_path, filter={"examples": "all.jsonl", "threshold": 0.5})
    with pytest.raises(Blocked, match="little better than chance"):
        folder.build("cleaned_articles")
    with pytest.raises(BadInput, match="needs 10 of each"):
        folder.build("cleaned_articles", "filter.examples=few.jsonl")
