"""What evaluating a whole split gives."""

import math

from pydantic import BaseModel, computed_field

from zxell_model.shard_format import Split


class Score(BaseModel, frozen=True):
    articles: int
    tokens: int
    """With an EOS for each article."""
    bytes: int
    """Of the articles' text, in UTF-8."""
    nats: float
    """The cross-entropy, summed over the tokens."""

    @property
    def loss(self) -> float:
        return self.nats / self.tokens

    @computed_field  # type: ignore[prop-decorator]
    @property
    def perplexity(self) -> float:
        return math.exp(self.loss)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def bits_per_byte(self) -> float:
        """Unlike perplexity, it can be compared between tokenizers."""
        return self.nats / math.log(2) / max(1, self.bytes)


class SplitScores(BaseModel, frozen=True):
    split: Split
    languages: dict[str, Score]
    """A language with no article left to score is not listed."""
    sources: dict[str, Score] = {}
    """The same articles by their source, where the shards name any."""
    left_out: int
    """Articles that were not scored, because the model had trained on them."""

    @property
    def with_all(self) -> dict[str, Score]:
        """The languages, and then their sum as "all"."""
        return {**self.languages, "all": total_of(list(self.languages.values()))} if self.languages else {}


def total_of(scores: list[Score]) -> Score:
    return Score(**{name: sum(getattr(score, name) for score in scores) for name in Score.model_fields})
