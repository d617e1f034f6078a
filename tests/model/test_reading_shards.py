import numpy as np
import pytest

from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.evaluation import sample_split
from zxell_model.loader import Loader
from zxell_model.settings import TrainSettings


def test_each_epoch_reads_every_window_once_in_a_new_order(tmp_path, write_shards):
    ids = np.arange(10, 1310)
    write_shards(
        tmp_path,
        train_000=[("en", ids[:700])],
        train_001=[],
        train_002=[("en", ids[700:705])],
        train_003=[("en", ids[705:])],
        val_000=[("en", [5] * 300)],
    )
    stream = [*ids[:700], 2, *ids[700:705], 2, *ids[705:], 2]
    windows = [stream[start : start + 129] for start in range(0, 1280, 128)]
    loader = Loader(open_corpus(tmp_path), TrainSettings(preset="tiny", batch_size=4))
    rows = np.concatenate([loader.batch(step) for step in range(1, 6)]).tolist()
    assert sorted(rows[:10]) == sorted(rows[10:]) == sorted(windows)
    assert windows != rows[:10] != rows[10:]
    assert loader.batch(2).tolist() == rows[4:8]


def test_one_context_of_text_is_the_least_that_trains(tmp_path, write_shards):
    settings = TrainSettings(preset="tiny", batch_size=3)
    enough = open_corpus(write_shards(tmp_path, train_000=[("en", [7] * 128)]))
    assert Loader(enough, settings).batch(5).shape == (3, 129)
    with pytest.raises(BadInput, match=r"has 128 tokens.*at least 129"):
        Loader(open_corpus(write_shards(tmp_path, train_000=[("en", [7] * 127)])), settings)


def test_evaluation_samples_every_language_across_the_whole_split(tmp_path, write_shards):
    french = [("fr", [100 + number] * 200) for number in range(100)]
    write_shards(tmp_path, val_000=french[:60], val_001=[*french[60:], ("ja", [7, 8, 9])], test_000=[("de", [5])])
    samples = sample_split(open_corpus(tmp_path), "val", context=128, windows=10)
    assert list(samples) == ["fr", "ja"]
    assert [(int(window.max()) - 100) // 10 for window in samples["fr"].windows] == list(range(10))
    assert samples["ja"].windows.tolist() == [[2, 7, 8, 9, 2]]
    assert (samples["fr"].split_tokens, samples["ja"].split_tokens) == (20_100, 4)


@pytest.mark.parametrize("length", [1, 126, 127, 128, 255, 256, 383, 1000])
def test_a_short_language_is_read_without_repeats(tmp_path, write_shards, length):
    corpus = open_corpus(write_shards(tmp_path, val_000=[("en", range(10, 10 + length))]))
    targets = sample_split(corpus, "val", context=128, windows=8)["en"].windows[:, 1:]
    assert len(np.unique(targets)) == targets.size > length + 1 - 128


def test_labels_that_do_not_line_up_with_articles_are_refused(tmp_path, write_shards):
    corpus = open_corpus(write_shards(tmp_path, val_000=[("en", [5, 2, 5]), ("de", [6])]))
    with pytest.raises(Blocked, match=r"3 articles.*labels 2"):
        sample_split(corpus, "val", context=128, windows=8)
