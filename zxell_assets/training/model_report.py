"""`model_report`: how good the model is, what it writes, and where it came from."""

import json
import math
from functools import partial
from typing import Any

import numpy as np

from zxell_assets.project.folder import Project
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.sets import certificates_of, withdrawn_runs
from zxell_assets.training.curves import draw_curves
from zxell_assets.training.model_card import model_card
from zxell_assets.training.stage import certified_corpus, run_of
from zxell_model.articles import is_among
from zxell_model.escaping import harmless
from zxell_model.runs import CARD_FILE, CURVES_FILE, load_tokenizer, read_log, trained_on
from zxell_model.scores import Score

REPORT_FILE = "report.json"
PROMPT_CHARACTERS, SAMPLE_TOKENS = 40, 80
# In tokens. To score one takes a third as long as to train on one, and the summaries take about as long again.
_SHARE_OF_THE_RUN = 0.1
# A few seconds' work, which even the shortest run's report may take.
_QUICK_FLOPS = {"cpu": 1.5e12, "cuda": 3e14}
_CONTEXTS_FOR_A_SUMMARY = 4


def report_on_model(project: Project, upstream: Chain) -> Outcome:
    # These import torch, which loading the definitions, and a run with nothing to do, must not.
    from zxell_assets.training.summaries import described_articles, score_summaries
    from zxell_model.checkpoint import load_model
    from zxell_model.evaluation import evaluate
    from zxell_model.hardware import choose_device
    from zxell_model.sampling import continue_text

    store, device = store_of(project), project.settings.train.device
    corpus, run = certified_corpus(project, upstream), run_of(project, upstream["s_baseline_checkpoint"])
    tokenizer, seen = load_tokenizer(run), trained_on(run)
    with store.locked():
        held_out = described_articles(Articles(store, upstream))
    is_seen = partial(is_among, hashes=seen, or_corrected=run.may_know_held_out_text(corpus.index))
    held_out = [each for each in held_out if not is_seen(np.array(tokenizer.encode(each.text, add_eos=True)))]
    tokens = corpus.index.tokens_by_language("val").total() + corpus.index.tokens_by_language("test").total()
    model = load_model(run, choose_device(device))
    allowance = max(
        _SHARE_OF_THE_RUN * run.tokens,
        _QUICK_FLOPS[model.head.device.type] / (2 * run.shape.multiplications(run.vocab_size)),
    )
    share = 1 / math.ceil(max(1, tokens / allowance))
    with project.progress("Scoring val and test", share * tokens) as advance:
        val, test = (evaluate(run, corpus, split, device, advance=advance, share=share) for split in ("val", "test"))
    summarised = allowance / (_CONTEXTS_FOR_A_SUMMARY * run.shape.context * max(1, len(test.languages)))
    chrf, summaries = score_summaries(model, tokenizer, held_out, math.ceil(summarised))
    prompts = {article.language: _opening(article.text) for article in reversed(held_out)}
    facts: dict[str, Any] = {
        "scores": [row for each in (val, test) for row in _rows(each.split, "lang", each.with_all)],
        "scores_by_source": [row for each in (val, test) for row in _rows(each.split, "source", each.sources)],
        "share_scored": share,
        "articles_left_out": val.left_out + test.left_out,
        "summaries": chrf,
        "samples": [
            {
                "lang": lang,
                "prompt": prompt,
                "continuation": harmless(continue_text(model, tokenizer, prompt, SAMPLE_TOKENS)),
            }
            for lang, prompt in sorted(prompts.items())
        ],
    }
    record = {"format": 1, **facts, "val": val.model_dump(), "test": test.model_dump(), "written_summaries": summaries}
    notice = next((notice for each, notice in withdrawn_runs(project) if each.folder == run.folder), None)
    contents = {
        "card": (CARD_FILE, model_card(run, upstream | (certificates_of(project, run) or {}), facts, notice).encode()),
        "curves": (CURVES_FILE, draw_curves(read_log(run.folder))),
        "figures": (REPORT_FILE, json.dumps(record, ensure_ascii=False, indent=1).encode()),
    }
    files = {role: [store.put_at(run.folder / name, content)] for role, (name, content) in contents.items()}
    return Outcome(files, {**facts, "model_card": str(run.folder / CARD_FILE)})


def _opening(text: str) -> str:
    """Without a word cut in two, in scripts that have spaces."""
    return harmless(text[:PROMPT_CHARACTERS].rsplit(" ", 1)[0])


def _rows(split: str, column: str, scores: dict[str, Score]) -> list[dict[str, Any]]:
    return [
        {"split": split, column: name, "articles": score.articles, "tokens": score.tokens}
        | {"perplexity": round(score.perplexity, 2), "bits_per_byte": round(score.bits_per_byte, 3)}
        for name, score in scores.items()
    ]
