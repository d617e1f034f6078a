"""The canary: evaluations that are too good, incomplete or getting worse stop a run before it costs a day."""

import math
from collections.abc import Collection

from zxell_model.articles import Article, articles_of
from zxell_model.corpus import Corpus
from zxell_model.evaluation import LanguageSample, mean_loss, perplexities, sample_split
from zxell_model.findings import EasyArticle, Finding
from zxell_model.hardware import Hardware
from zxell_model.learner import Learner
from zxell_model.loader import Loader
from zxell_model.model import Decoder
from zxell_model.runs import LogLine, perplexities_in
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import TRANSLATED_SUFFIX, ShardIndex
from zxell_model.tokenizing import Tokenizer, open_tokenizer

# Earlier, a model may have met only some of the languages. Later, they may drift apart for honest reasons.
FIRST_WATCHED_SEQUENCE, LAST_WATCHED_STEP = 100, 2500
# English full of structure dumps had 0.48 of the train loss. Beside Japanese ten times as hard, it has 0.68 or more.
EASY_SHARE = 0.6
# In nats. Formulaic text gets low losses, whose ratios mean little.
EASY_GAP = 1.5
# Of the train loss. One article varies more than a language does.
LISTED_SHARE = 0.7
DIVERGED_RISE = 1.0
# A rarer language may have too few articles to spare any for val.
ABSENT_SHARE = 0.01
EXAMINED_ARTICLES, EXAMINED_TOKENS, EXCERPT_TOKENS = 1000, 256, 40


class Canary:
    def __init__(
        self, corpus: Corpus, settings: TrainSettings, loader: Loader, scored: dict[str, LanguageSample]
    ) -> None:
        """`scored` is the sample of val that the log reports on, which leaves out copies of train articles."""
        self.corpus, self.settings, self.loader, self.scored = corpus, settings, loader, scored
        # Junk that stands in both train and val is just what to look for. An annealed run's past is not.
        whole = sample_split(corpus, "val", settings.shape.context, settings.windows_per_language)
        self.watched = scored if settings.init_from or _size(whole) == _size(scored) else whole

    def examine(self, learner: Learner, evaluations: list[LogLine]) -> list[Finding]:
        """`evaluations` are the log's, up to and with that of this step."""
        settings, step, model, hardware = self.settings, learner.step, learner.model, learner.hardware
        if step == 0 or not self.watched:
            return absent_languages(self.corpus.index, settings.canary_exempt)
        # The logged losses are of older weights, and of one batch each.
        train_loss = mean_loss(model, self.loader.rows_from(step + 1, settings.windows_per_language), hardware)
        overall = [line["all"] for line in evaluations]
        findings = divergence(overall[-1], min(overall), train_loss) if overall else []
        if step * settings.batch_size < FIRST_WATCHED_SEQUENCE or step > max(LAST_WATCHED_STEP, settings.eval_interval):
            return findings
        logged = self.watched is self.scored
        measured = perplexities_in(evaluations[-1]) if logged else perplexities(model, self.watched, hardware)
        easy = easy_languages(measured, train_loss, settings.canary_exempt)
        return findings + [with_articles(finding, train_loss, model, self.corpus, hardware) for finding in easy]


def _size(samples: dict[str, LanguageSample]) -> int:
    return sum(sample.split_tokens for sample in samples.values())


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


def easy_languages(measured: dict[str, float], train_loss: float, exempt: Collection[str] = ()) -> list[Finding]:
    least_plausible = min(EASY_SHARE * train_loss, train_loss - EASY_GAP)
    return [
        Finding(
            kind="easy",
            language=language,
            message=f"{language} is implausibly easy: its val perplexity is {perplexity:,.2f}, a loss of "
            f"{math.log(perplexity):.2f} beside a train loss of {train_loss:.2f}.",
        )
        for language, perplexity in measured.items()
        if language not in {"all", *exempt} and math.log(perplexity) < least_plausible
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
    tokenizer = open_tokenizer(corpus.tokenizer)
    examined = [_examine(article, model, tokenizer, hardware) for article in longest if len(article.tokens) > 1]
    easy = [article for article in examined if article.loss < LISTED_SHARE * train_loss]
    easy.sort(key=lambda article: article.tokens * (article.loss - train_loss))
    share = sum(article.tokens for article in easy) / sum(len(article.tokens) for article in articles)
    extent = f"{len(easy):,} of its {len(articles):,} val articles, with {share:.0%} of its tokens, stand out."
    return finding.model_copy(update={"articles": easy, "message": f"{finding.message} {extent}"})


def _examine(article: Article, model: Decoder, tokenizer: Tokenizer, hardware: Hardware) -> EasyArticle:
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
