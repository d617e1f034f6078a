"""Summaries of test articles, by the model and by their lead sentences, scored against their descriptions."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from zxell_assets.corpus.splits.boundaries import TEST
from zxell_assets.steps.articles import BODY_ONLY, repaired
from zxell_assets.store.articles import Articles
from zxell_model.model import Decoder
from zxell_model.sampling import continue_text
from zxell_model.tokenizing import Tokenizer

ARTICLES_PER_LANGUAGE = 16
# Some have no description.
CANDIDATES_PER_LANGUAGE = 4 * ARTICLES_PER_LANGUAGE
SHORTEST_DESCRIPTION = 20
SUMMARY_TOKENS = 64
LEAD_SENTENCES = 2
CUES = {"en": "Summary:", "de": "Zusammenfassung:", "fr": "Résumé :", "ja": "要約："}
OTHER_CUE = "TL;DR:"
_SENTENCE = re.compile(r".+?(?:[.!?।](?=\s)|[。！？]|$)\s*", re.MULTILINE)


class Described(NamedTuple):
    id: str
    language: str
    text: str
    """All of it, as it is in the shards."""
    description: str

    @property
    def body(self) -> str:
        """Many texts hold their own description, which would give the answer away."""
        return re.sub(re.escape(self.description.rstrip(".…")) + "[.…]*", "", self.text).lstrip()


def described_articles(articles: Articles) -> list[Described]:
    """The same for the same test split, since they are taken in the order of their hashes."""
    test = np.flatnonzero(articles["split"] == TEST)
    test, codes = test[np.argsort(articles["text_hash"][test])], articles.langs.codes
    chosen = [row for code in np.unique(codes[test]) for row in test[codes[test] == code][:CANDIDATES_PER_LANGUAGE]]
    rows, descriptions = np.sort(np.array(chosen, np.int64)), []
    for part, within in articles.by_part(rows):
        raw = articles.store.read_table(articles.chain["raw_articles"].files["articles"][part], ["description"])
        descriptions += _cleaned(raw.take(within))
    found = {
        row: Described(articles.ids[row].as_py(), articles.langs.names[codes[row]], text, description)
        for row, text, description in zip(rows, articles.texts(rows.tolist()), descriptions, strict=True)
    }
    return [found[row] for row in chosen]


def _cleaned(raw: Any) -> list[str]:
    """Descriptions, through the cleaner that the articles' content went through."""
    for name in ("lang", "title", "content"):
        raw = raw.append_column(name, raw["description"])
    texts: list[str] = repaired(raw, BODY_ONLY).texts.to_pylist()
    return texts


def score_summaries(
    model: Decoder, tokenizer: Tokenizer, articles: list[Described], most_in_a_language: int
) -> tuple[list[dict[str, Any]], list[dict[str, str]]]:
    """chrF for each language that has descriptions, and every summary."""
    groups: dict[str, list[dict[str, str]]] = defaultdict(list)
    for article in articles:
        usable = SHORTEST_DESCRIPTION <= len(article.description) < len(article.body)
        if usable and len(groups[article.language]) < min(most_in_a_language, ARTICLES_PER_LANGUAGE):
            summaries = {"model": _summarise(model, tokenizer, article), "lead": lead_sentences(article.body)}
            about = {"id": article.id, "lang": article.language, "description": article.description}
            groups[article.language].append(about | summaries)
    scores = [
        {"lang": lang, "articles": len(group), "model_chrf": _chrf(group, "model"), "lead_chrf": _chrf(group, "lead")}
        for lang, group in groups.items()
    ]
    return scores, [entry for group in groups.values() for entry in group]


def lead_sentences(text: str) -> str:
    sentences = (match[0] for _, match in zip(range(LEAD_SENTENCES), _SENTENCE.finditer(text), strict=False))
    return "".join(sentences).strip()


def _summarise(model: Decoder, tokenizer: Tokenizer, article: Described) -> str:
    """The first line that the model finds likeliest after the article and a cue."""
    cue, length = f"\n{CUES.get(article.language, OTHER_CUE)}", min(SUMMARY_TOKENS, model.shape.context // 4)
    room = model.shape.context - length - len(tokenizer.encode(cue))
    prompt = tokenizer.decode(tokenizer.encode(article.body)[:room]) + cue
    return continue_text(model, tokenizer, prompt, length, temperature=0).strip().partition("\n")[0]


def _chrf(entries: list[dict[str, str]], author: str) -> float:
    written, wanted = ([entry[key] for entry in entries] for key in (author, "description"))
    return round(float(CHRF().corpus_score(written, [wanted]).score), 1)
