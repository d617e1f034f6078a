import io
import json
import random
import statistics
import subprocess
import sys
import zlib
from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
import sentencepiece

from zxell_assets.demo.dumps import COLUMN_LIMIT, as_ruby_dump
from zxell_assets.demo.news import generate
from zxell_assets.project.settings import CleanSettings
from zxell_assets.steps.articles import repaired
from zxell_assets.store.repairs import Repair

LANGUAGES = ["en", "de", "fr", "ja"]


@pytest.fixture(scope="module")
def sound():
    return generate(150, faults=False)


@pytest.fixture(scope="module")
def faulty():
    return generate(600)


@pytest.fixture(scope="module")
def tokenizer(sound):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for row in sound for line in row["content"].split("\n")),
        model_writer=model,
        model_type="bpe",
        vocab_size=2000,
        byte_fallback=True,
        split_digits=True,
        num_threads=1,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def of(rows, lang, key):
    return [row[key] for row in rows if row["lang"] == lang]


def repairs_of(rows):
    return repaired(pa.Table.from_pylist(rows), CleanSettings()).repairs


def zlib_ratio(data):
    return len(zlib.compress(data)) / len(data)


def test_the_seed_decides_the_news():
    assert generate(20, seed=1) == generate(20, seed=1) != generate(20, seed=2)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 100])
def test_any_size_has_that_many_articles_with_distinct_ids(count):
    rows = generate(count)
    assert len({row["id"] for row in rows}) == len(rows) == 4 * count


def test_without_faults_there_is_nothing_to_repair(sound):
    assert not repairs_of(sound).any()
    assert len({row["url"] for row in sound}) == len({row["content"] for row in sound}) == len(sound)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_it_is_varied_enough_for_thresholds_tuned_to_real_news(sound, tokenizer, lang):
    texts = of(sound, lang, "content")
    lengths = [len(text) for text in texts]
    tokens = tokenizer.encode(texts, num_threads=1)
    shingles = [set(zip(*(ids[shift:] for shift in range(5)), strict=False)) for ids in tokens]
    assert 1.05 < statistics.mean(lengths) / statistics.median(lengths) < 1.4
    assert min(zlib_ratio(text.encode()) for text in texts) > 0.3
    assert min(zlib_ratio(np.array(ids, np.uint16).tobytes()) for ids in tokens) > 0.4
    assert max(len(a & b) / len(a | b) for a, b in combinations(shingles, 2)) < 0.15
    assert max(Counter(line for text in texts for line in text.split("\n")).values()) == 1


def test_dumps_hit_the_newest_articles_of_one_family(faulty):
    dumps = [row for row in faulty if "=>" in row["content"]]
    assert len(dumps) == round(0.0144 * 600)
    assert all(row["channel"].startswith("lantern-") and row["pub_date"] > "2024-09" for row in dumps)
    assert max(len(row["content"]) for row in dumps) == COLUMN_LIMIT
    assert 0.066 < sum(len(row["content"]) for row in dumps) / len("".join(of(faulty, "en", "content"))) < 0.2


def test_the_cleaner_has_work_of_each_kind(faulty):
    repairs = repairs_of(faulty)
    assert np.count_nonzero(repairs & Repair.RESCUED_DUMP) == 9
    assert np.count_nonzero(repairs & Repair.REPEATED_HEADING) > 500
    assert (repairs & Repair.MARKUP).any()
    assert (repairs & Repair.ENTITIES).any()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_copies_and_bad_dates_are_planted(faulty, lang):
    assert len(set(of(faulty, lang, "url"))) == 570
    assert len(set(of(faulty, lang, "content"))) == 546
    dates = set(of(faulty, lang, "pub_date"))
    bad = {None, "0000-00-00 00:00:00", "2099-01-01T00:00:00+00:00"}
    assert bad < dates
    assert max(dates - bad)[:7] == ("2025-09" if lang == "ja" else "2024-12")


def test_a_dump_is_spelt_as_ruby_spells_it():
    dump = as_ruby_dump("Head", ['a "b" \\ #{c} #d\n\x01é'], random.Random(0), length=0)
    assert dump.startswith('Head {"type"=>"image", "caption"=>nil, "_26x11_220"=>{"w"=>220, "h"=>93, "fileurl"=>')
    assert r'{"type"=>"text", "content"=>"a \"b\" \\ \#{c} #d\n\u0001é"}' in dump


def test_the_command_writes_a_file_a_language(tmp_path, faulty):
    subprocess.run([sys.executable, "-m", "zxell_assets.demo", tmp_path / "news"], check=True)
    files = [(tmp_path / "news" / f"{lang}.jsonl").read_bytes() for lang in LANGUAGES]
    assert [json.loads(line) for file in files for line in file.splitlines()] == faulty
    assert 4e6 < sum(map(len, files)) < 6e6
