"""The canary: evaluations that are too good, incomplete or getting worse stop a run before it costs a day."""

import math
from collections.abc import Collection

from sentencepiece import SentencePieceProcessor

from zxell_model.articles import Article, articles_of
from zxell_model.corpus import Corpus
from zxell_model.evaluation import mean_loss
from zxell_model.findings import EasyArticle, Finding
from zxell_model.hardware import Hardware
from zxell_model.model import Decoder
from zxell_model.shard_format import TRANSLATED_SUFFIX, ShardIndex

# Later on, languages may drift apart for honest reasons.
WATCHED_EVALUATIONS = 5
# English full of structure dumps had 0.48 of the train loss. Beside Japanese ten times as hard, it has 0.68 or more.
EASY_SHARE = 0.6
# In nats. Formulaic text gets low losses, whose ratios mean little.
EASY_GAP = 1.5
DIVERGED_RISE = 1.0
# A rarer language may have too few articles to spare any for val.
ABSENT_SHARE = 0.01
EXAMINED_ARTICLES, EXAMINED_TOKENS, EXCERPT_TOKENS = 1000, 256, 40


def absent_languages(index: ShardIndex, exempt: Collection[str]) -> list[Finding]:
    """A val that is empty altogether was asked for."""
    tokens, evaluated = index.tokens_by_language("train"), index.tokens_by_language("val")
    if not evaluated:
        return []
    shares = {language: count / sum(tokens.values()) for language, count in tokens.items()}
    return [
        Finding(
            kind="absent",
            language=language,
            message=f"{language} is {share:.1%} of train but has no article in val, so nothing would measure it.",
        )
        for language, share in shares.items()
        if share >= ABSENT_SHARE and language not in {*evaluated, *exempt} and not language.endswith(TRANSLATED_SUFFIX)
    ]


def is_implausibly_easy(loss: float, train_loss: float) -> bool:
    return loss < min(EASY_SHARE * train_loss, train_loss - EASY_GAP)


def easy_languages(perplexities: dict[str, float], train_loss: float, exempt: Collection[str] = ()) -> list[Finding]:
    return [
        Finding(
            kind="easy",
            language=language,
            message=f"{language} is implausibly easy: its val perplexity is {perplexity:,.2f}, a loss of "
            f"{math.log(perplexity):.2f} beside a train loss of {train_loss:.2f}.",
        )
        for language, perplexity in perplexities.items()
        if language not in {"all", *exempt} and is_implausibly_easy(math.log(perplexity), train_loss)
    ]


def divergence(perplexity: float, best_perplexity: float, train_loss: float) -> list[Finding]:
    """Val alone also rises when a small corpus is repeated, so train must have risen too."""
    loss, best = math.log(perplexity), math.log(best_perplexity)
    if min(loss, train_loss) <= best + DIVERGED_RISE:
        return []
    message = f"Training diverged: the val loss rose from {best:.2f} to {loss:.2f}. Lower train.learning_rate."
    return [Finding(kind="diverged", message=message)]


def with_articles(finding: Finding, train_loss: float, model: Decoder, corpus: Corpus, hardware: Hardware) -> Finding:
    """Add the val articles that make a language easy, those that lower its loss the most first."""
    articles = [article for article in articles_of(corpus, "val") if article.language == finding.language]
    longest = sorted(articles, key=lambda article: -len(article.tokens))[:EXAMINED_ARTICLES]
    tokenizer = SentencePieceProcessor.from_proto(corpus.tokenizer)
    examined = [_examine(article, model, tokenizer, hardware) for article in longest if len(article.tokens) > 1]
    easy = [article for article in examined if is_implausibly_easy(article.loss, train_loss)]
    easy.sort(key=lambda article: article.tokens * (article.loss - train_loss))
    share = sum(article.tokens for article in easy) / sum(len(article.tokens) for article in articles)
    extent = f"{len(easy):,} of its {len(articles):,} val articles, with {share:.0%} of its tokens, are that easy."
    return finding.model_copy(update={"articles": easy, "message": f"{finding.message} {extent}"})


def _examine(article: Article, model: Decoder, tokenizer: SentencePieceProcessor, hardware: Hardware) -> EasyArticle:
    """By its middle, since a dump may follow an ordinary headline."""
    length = min(EXAMINED_TOKENS, model.shape.context) + 1
    middle = article.tokens[max(0, len(article.tokens) - length) // 2 :][:length]
    return EasyArticle(
        shard=article.shard,
        position=article.position,
        tokens=len(article.tokens),
        loss=round(mean_loss(model, middle[None], hardware), 3),
        opening=tokenizer.decode(article.tokens[:EXCERPT_TOKENS].tolist()),
        middle=tokenizer.decode(middle[:EXCERPT_TOKENS].tolist()),
    )
