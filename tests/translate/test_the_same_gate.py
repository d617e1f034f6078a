import subprocess
import sys
import tomllib

import pytest

from tests.translate.server import into_german
from tests.translate.supplies import english, go_on, write_documents
from zxell_assets.defs.definitions import definitions_of
from zxell_assets.defs.jobs import shard_range
from zxell_model.errors import Blocked
from zxell_model.shard_format import read_index


def articles(folder, lang, split):
    query = "SELECT id, text FROM unique_articles JOIN article_splits s USING (id) WHERE s.lang = ? AND split = ?"
    return dict(folder.query(query + " ORDER BY pub_date", lang, split))


def lines_for(translation):
    """All but the last line of a source for it."""
    return "".join(each["text"][:60] + "\n" for each in english(30, seed=4)[: translation.count("\n")])


def test_own_train_articles_join_train_alone_and_leave_it_when_they_are_held_out(built, server):
    held_out = {name: content for name, content in built.shard_bytes().items() if name.startswith(("val", "test"))}
    built.configure(translate=server.settings)
    go_on(built)
    translations = dict(built.query("SELECT id, text FROM translated_documents"))
    assert translations.keys() == articles(built, "en", "train").keys()
    assert set(translations.values()) <= set(built.decoded("train"))
    assert read_index(built.shards_dir).tokens_by_language("train")["de-mt"] > 0
    assert held_out.items() <= built.shard_bytes().items()

    asked, dates = (
        len(server.requests),
        built.query("SELECT pub_date::DATE::TEXT FROM unique_articles WHERE lang = 'en' ORDER BY 1"),
    )
    pinned = {"en": {"val_from": dates[-40][0], "test_from": dates[-10][0]}}
    built.configure(translate=server.settings, split={"pinned": pinned})
    with pytest.raises(Blocked):
        built.run(only="shard_index")
    # As the schedule does it.
    job = definitions_of(built.open()).resolve_job_def("update_shards")
    job.execute_in_process(tags=shard_range("train_000", "test_000"))
    moved = articles(built, "en", "val").keys() & translations.keys()
    assert len(moved) > 20
    assert not {translations[name] for name in moved} & set(built.decoded())
    assert len(server.requests) == asked


def test_leaks_copies_and_benchmark_text_are_set_aside(built, server):
    sound, (val, *_), (test, *_) = (
        english(30),
        articles(built, "en", "val").values(),
        articles(built, "en", "test").values(),
    )
    german_val, german_train = (next(iter(articles(built, "de", split).values())) for split in ("val", "train"))
    filler = sound.pop()["text"]
    planted = {
        "val": (val, "leak"),
        "inside a longer text": (f"{filler}\n{test.upper()}", "leak"),
        "excerpt": (val[: len(val) // 3], "leak"),
        "gives a German val article": (lines_for(german_val) + "Val.", "leak"),
        "gives a German train article": (lines_for(german_train) + "Train.", "exact_duplicate"),
    }
    (built.path / "questions.txt").write_text(
        "Which of these did the ferry carry across the strait in the winter of 1921?"
    )
    planted["benchmark"] = (filler + " " + (built.path / "questions.txt").read_text(), "benchmark_text")
    server.translate = lambda text: (
        {"Val.": german_val, "Train.": german_train}.get(text.split()[-1]) or into_german(text)
    )
    source = write_documents(built, [*sound, *({"id": name, "text": text} for name, (text, _) in planted.items())])
    chosen = {"source": source, "halvings": 0, "min_length_ratio": 0}
    built.configure(translate=server.settings | chosen, split={"benchmarks": ["questions.txt"]})
    built.run()
    assert dict(built.query("FROM rejected_translations")) == {name: why for name, (_, why) in planted.items()}
    translations, train = dict(built.query("SELECT id, text FROM translated_documents")), built.decoded("train")
    assert {name for name, text in translations.items() if text in train} == {
        *(each["id"] for each in sound),
        "gives a German train article",
    }
    assert train.count(german_train) == 1


def test_a_source_of_nothing_but_held_out_articles_blocks(built, server):
    held_out = [{"id": name, "text": text} for name, text in articles(built, "en", "test").items()]
    built.configure(translate=server.settings | {"source": write_documents(built, held_out)})
    with pytest.raises(Blocked, match=rf"any_left(.|\n)*{len(held_out)} leak"):
        go_on(built, "checked_translations")


def test_many_suspects_block_the_shards_until_a_person_decides(built, server):
    documents = english(30)
    untouched = {each["text"] for each in documents[:3]}
    server.translate = lambda text: text if text in untouched else into_german(text)
    chosen = {"source": write_documents(built, documents), "source_budgets": [5000] * 4, "context_window": 50_000}
    built.configure(translate=server.settings | chosen)
    with pytest.raises(Blocked, match=r"suspect_share(.|\n)*3 documents(.|\n)*wrong_language") as blocked:
        go_on(built)
    with pytest.raises(Blocked, match="checked_translations has no certificate"):
        built.run(only="tokenized_shards")
    advice = str(blocked.value).partition("zxell.toml:")[2].partition("Report:")[0]
    built.configure(translate=server.settings | chosen, **tomllib.loads(advice))
    built.run("checked_translations")
    assert dict(built.query("FROM rejected_translations")) == {each["id"]: "excluded" for each in documents[:3]}


def test_long_documents_that_come_out_short_block(built, server):
    short, long = english(30), english(24, seed=4)
    documents = [
        *({**each, "text": each["text"][:600]} for each in short),
        *({**each, "text": each["text"].replace("\n", " ")} for each in long),
    ]
    server.translate = lambda text: into_german(text if len(text) <= 600 else text[: len(text) // 2])
    chosen = {"source": write_documents(built, documents), "bucket_limits": [170, 5000, 6000]}
    built.configure(translate=server.settings | chosen)
    with pytest.raises(Blocked, match=r"short_tail(.|\n)*medium documents are under 70%"):
        go_on(built, "checked_translations")


def test_an_unconfigured_branch_is_not_imported_and_status_stays_light(built, server):
    program = (
        "import sys; from pathlib import Path; from zxell_assets.project.folder import Project;"
        "from {} import {} as call; call(Project.open(Path())); print(*sys.modules)"
    )

    def imported(module, name):
        command = [sys.executable, "-c", program.format(module, name)]
        return set(subprocess.run(command, cwd=built.path, capture_output=True, text=True, check=True).stdout.split())

    ours = {
        name
        for name in imported("zxell_assets.defs.definitions", "definitions_of")
        if "translate." in name or "ablate." in name
    }
    assert not ours
    built.configure(translate=server.settings, ablate={})
    assert not imported("zxell_assets.show.status", "standings") & {
        "torch",
        "dagster",
        "sklearn",
        "ctranslate2",
        "numba",
    }
