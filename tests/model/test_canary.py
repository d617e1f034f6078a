import math

import numpy as np
import pytest

from zxell_model import canary
from zxell_model.corpus import open_corpus
from zxell_model.findings import CanaryTripped, read_findings
from zxell_model.runs import read_log, read_run
from zxell_model.settings import TrainSettings
from zxell_model.train import train

SETTINGS = TrainSettings(preset="tiny", steps=60, batch_size=4, device="cpu")


def test_the_figures_of_the_incident_trip_it():
    perplexities = {"all": 30.0, "en": 10.26, "de": 371.6, "fr": 225.7, "ja": 2836.6}
    assert [finding.language for finding in canary.easy_languages(perplexities, train_loss=4.87)] == ["en"]


@pytest.mark.parametrize("english", [30, 100, 300, 1000])
@pytest.mark.parametrize("japanese_share", [0.035, 0.5, 0.9])
def test_japanese_ten_times_harder_than_english_does_not(english, japanese_share):
    train_loss = math.log(english) + japanese_share * math.log(10)
    assert canary.easy_languages({"en": english, "de": 3 * english, "ja": 10 * english}, train_loss) == []


def test_a_rise_in_val_is_divergence_only_if_train_rose_too():
    assert canary.divergence(perplexity=900, best_perplexity=100, train_loss=6.5)
    assert not canary.divergence(perplexity=900, best_perplexity=100, train_loss=2.0)
    assert not canary.divergence(perplexity=150, best_perplexity=100, train_loss=6.5)


def prose(count, seed):
    rng = np.random.default_rng(seed)
    return [(name, rng.integers(30, 256, 100)) for _ in range(count) for name in ("en", "de", "fr", "ja")]


def test_a_run_on_planted_dumps_is_stopped_and_the_dumps_are_named(tmp_path, write_shards):
    dump, train_000, val_000 = ("en", 10 + np.arange(1400) % 7), prose(70, seed=0), prose(10, seed=1)
    for position in (4, 21):
        val_000.insert(position, ("en", dump[1][position:]))
    planted = open_corpus(write_shards(tmp_path / "planted", train_000=[*train_000, dump, dump], val_000=val_000))
    for _ in range(2):  # Running it again does not get past.
        with pytest.raises(CanaryTripped, match="en is implausibly easy") as stop:
            train(planted, SETTINGS, tmp_path / "run")
        [finding] = stop.value.report.findings
        assert sorted(article.position for article in finding.articles) == [4, 21]
        assert read_findings(tmp_path / "run") == stop.value.report
        assert read_run(tmp_path / "run").step == stop.value.report.step < SETTINGS.steps

    assert train(planted, SETTINGS.model_copy(update={"canary_exempt": ["en"]}), tmp_path / "run").finished
    assert read_findings(tmp_path / "run") is None
    healthy = open_corpus(write_shards(tmp_path / "healthy", train_000=train_000, val_000=prose(10, seed=1)))
    assert train(healthy, SETTINGS, tmp_path / "healthy-run").finished


def test_a_language_that_val_lacks_stops_the_run_before_its_first_step(tmp_path, write_shards):
    corpus = open_corpus(write_shards(tmp_path, train_000=prose(5, seed=0), val_000=prose(1, seed=1)[3:]))
    with pytest.raises(CanaryTripped) as stop:
        train(corpus, SETTINGS, tmp_path / "run")
    assert (stop.value.report.step, [each.language for each in stop.value.report.findings]) == (0, ["en", "de", "fr"])


def test_a_loss_that_climbs_stops_the_run_while_it_is_still_finite(corpus, tmp_path):
    with pytest.raises(CanaryTripped, match="the val loss rose"):
        train(corpus, SETTINGS.model_copy(update={"learning_rate": 3, "eval_every": 3}), tmp_path / "run")
    assert math.isfinite(read_log(tmp_path / "run")[-1]["all"])
    assert read_run(tmp_path / "run").checkpoint_sha256 is None
