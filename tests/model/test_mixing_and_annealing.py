from collections import Counter

import numpy as np
import pytest
import torch

from zxell_model.checkpoint import load_model
from zxell_model.corpus import open_corpus
from zxell_model.errors import BadInput
from zxell_model.loader import Loader
from zxell_model.runs import read_log, run_folder
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import read_index, write_index
from zxell_model.train import train


def tiny(**changes):
    return TrainSettings(**{"preset": "tiny", "steps": 4, "batch_size": 2, "device": "cpu", **changes})


@pytest.fixture
def uneven(tmp_path, write_shards):
    """An article fills one window with an id of its own: 30 English from id 10, and 3 Japanese from id 200."""
    english, japanese = (
        [(name, [id_] * 127) for id_ in ids] for name, ids in [("en", range(10, 41)), ("ja", range(200, 204))]
    )
    train_000, train_001 = [*english[:9], *japanese[:2], *english[9:20]], [*japanese[2:], *english[20:]]
    return write_shards(tmp_path / "shards", train_000=train_000, train_001=train_001, val_000=[("en", [7] * 9)])


def first_ids(loader, steps):
    return np.concatenate([loader.batch(step)[:, 0] for step in steps]).tolist()


def test_a_weighted_language_is_read_that_much_more_often_without_replacement(uneven):
    loader = Loader(open_corpus(uneven), tiny(batch_size=5, language_weights={"ja": 5}))
    read = first_ids(loader, range(1, 10))
    assert Counter(read) == {**dict.fromkeys(range(10, 40), 1), **dict.fromkeys(range(200, 203), 5)}
    japanese = [id_ for id_ in read if id_ >= 200]
    assert all(len(set(japanese[start : start + 3])) == 3 for start in range(0, 15, 3))
    assert all(sum(id_ >= 200 for id_ in read[start : start + 3]) == 1 for start in range(0, 45, 3))
    assert first_ids(loader, [7]) == read[30:35] == next(loader.batches_from(7))[:, 0].tolist()


def test_a_weight_of_zero_leaves_a_language_out(uneven):
    assert set(first_ids(Loader(open_corpus(uneven), tiny(language_weights={"en": 0})), range(1, 9))) == {200, 201, 202}


@pytest.mark.parametrize(("weights", "message"), [({"jp": 2}, "names jp"), ({"en": 0, "ja": 0}, "0 tokens")])
def test_weights_that_cannot_be_meant_are_refused(uneven, weights, message):
    with pytest.raises(BadInput, match=message):
        Loader(open_corpus(uneven), tiny(language_weights=weights))


def test_translations_train_under_a_label_that_val_lacks(uneven, tmp_path):
    relabelled = read_index(uneven).model_dump_json().replace('"ja"', '"de-mt"')
    write_index(uneven, read_index(uneven).model_validate_json(relabelled))
    state = train(open_corpus(uneven), tiny(language_weights={"de-mt": 2}), tmp_path / "run")
    assert list(state.perplexities) == ["all", "en"]


def test_annealing_starts_from_the_checkpoint_and_decays(corpus, tmp_path):
    parent = train(corpus, tiny(steps=12), tmp_path / "parent")
    settings = tiny(steps=20, init_from="parent", seed=1)
    child = train(corpus, settings, run_folder(tmp_path, corpus.index, settings))
    log = read_log(child.folder)
    assert log[0] == {"step": 0, "eval": "val", **parent.perplexities}
    assert child.perplexities["all"] < parent.perplexities["all"]
    half, last = (line["lr"] for line in log if "lr" in line)
    assert half == pytest.approx(11 * last)
    assert child.parent_sha256 == parent.checkpoint_sha256
    assert not torch.equal(load_model(child).head, load_model(parent).head)


def test_a_replaced_parent_makes_another_run(corpus, tmp_path):
    settings = tiny(init_from="parent")
    train(corpus, tiny(), tmp_path / "parent")
    child = train(corpus, settings, run_folder(tmp_path, corpus.index, settings))
    (tmp_path / "parent").rename(tmp_path / "old")
    train(corpus, tiny(seed=1), tmp_path / "parent")
    assert run_folder(tmp_path, corpus.index, settings) != child.folder
    with pytest.raises(BadInput, match="another checkpoint"):
        train(corpus, settings, child.folder)


def test_a_parent_that_does_not_fit_is_refused(corpus, tmp_path):
    train(corpus, tiny(), tmp_path / "parent")
    retokenized = corpus.index.model_copy(update={"tokenizer_sha256": "0" * 64})
    for index, settings, message in [
        (corpus.index, tiny(init_from="nobody"), "holds no checkpoint"),
        (corpus.index, tiny(init_from="parent", preset="S"), "preset tiny, not S"),
        (retokenized, tiny(init_from="parent"), "another tokenizer"),
    ]:
        with pytest.raises(BadInput, match=message):
            run_folder(tmp_path, index, settings)
