"""Whether the frozen tokenizer has pieces for each language. It spells a script that it has not seen in bytes."""

import numpy as np

from zxell_assets.corpus.gate.lengths import FEWEST_ARTICLES
from zxell_assets.project.wording import excerpt
from zxell_assets.store.articles import Articles
from zxell_assets.store.manifests import Check, Manifest
from zxell_assets.tokens.shards.audit import Group
from zxell_assets.tokens.tokenizer.stage import sample_texts
from zxell_model.tokenizing import Tokenizer

# A small vocabulary spells rare characters in bytes too, but they are far from most of the tokens.
_MOST_BYTE_TOKENS = 0.8
_MEASURED_ARTICLES = 20


def uncovered_languages(
    articles: Articles, groups: list[Group], processor: Tokenizer, tokenizer: Manifest
) -> dict[str, float]:
    """With their characters per token."""
    learnt = (
        {row["lang"] for row in tokenizer.facts["languages"]} if tokenizer.facts["origin"].startswith("trained") else ()
    )
    counted = [group.lang for group in groups if len(group.lengths) >= FEWEST_ARTICLES and group.lang not in learnt]
    uncovered = {}
    for lang, texts in sample_texts(articles, _MEASURED_ARTICLES, counted).items():
        ids = [token for own in processor.encode(texts) for token in own]
        if np.mean(processor.is_byte(ids)) > _MOST_BYTE_TOKENS:
            uncovered[lang] = sum(map(len, texts)) / len(ids)
    return uncovered


def check_coverage(uncovered: dict[str, float], *, is_ours: bool) -> Check:
    """Whoever brings a tokenizer may have no choice, so then it only warns."""
    lines = [
        f"The frozen tokenizer does not cover {excerpt(lang)}, and spells it in bytes: {rate:.2f} characters per token."
        for lang, rate in uncovered.items()
    ]
    advice = (
        "Train another with `zxell run --retrain-tokenizer`, which changes every id, or [[exclude]] the language."
        if is_ours
        else "Unset tokenizer.model to train one that does."
    )
    message = "\n".join([*lines, advice]) if lines else "The tokenizer has pieces for every language."
    return Check(name="tokenizer_coverage", passed=not lines, blocking=is_ours, message=message)
