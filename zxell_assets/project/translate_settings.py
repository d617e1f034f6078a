"""The `[translate]` table of zxell.toml."""

from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from zxell_model.shard_format import TRANSLATED_SUFFIX

Strictness = Literal["all", "loose", "medium", "strict"]
STRICTNESS: tuple[Strictness, ...] = get_args(Strictness)
"""A translation's grade is the place of the strictest split that keeps it."""
BUCKETS = ("short", "medium", "long", "overflow")

_LANGUAGE = r"^[a-z]{2,3}$"
_DECIDING = {
    *("source_lang", "target_lang", "prefix", "beam_size", "context_window", "context_tokens", "request"),
    *("bucket_limits", "source_budgets", "target_budgets", "alpha", "beta", "halvings", "min_length_ratio"),
}
_CONFIG = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)


class QualitySettings(BaseModel):
    model_config = _CONFIG

    scorer: Literal["embedding", "cometkiwi", "none"] = "embedding"
    """What scores the pilot. With `none`, nothing is scored or filtered."""
    model: str | None = None
    """Unset: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, or Unbabel/wmt22-cometkiwi-da."""
    ratings: str | None = Field(default=None, min_length=1)
    """A table of `source`, `translation` and `score`, from which `embedding` learns to score as its raters do."""
    comet_python: str | None = None
    """The Python of an environment that has unbabel-comet."""
    glotlid: str | None = None
    """GlotLID's model.bin, to identify each sentence's language in place of CLD2."""
    pilot: int = Field(default=2000, ge=50)
    """Documents that the scorer reads. The proxy learns from them, and scores the rest."""
    min_correlation: float = Field(default=0.3, ge=0.1, le=1)
    """The lowest rank correlation with held-out pilot scores at which the proxy may filter."""
    thresholds: tuple[float, float, float] | None = None
    """Of loose, medium and strict: scores for COMETKiwi (0.50, 0.55, 0.60), else quantiles (0.1, 0.25, 0.5)."""
    train_on: Strictness = "medium"
    """The split that joins the shards."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.scorer == "cometkiwi" and not self.comet_python:
            raise ValueError("`cometkiwi` needs `comet_python`, the Python of an environment with unbabel-comet")
        if self.ratings and self.scorer != "embedding":
            raise ValueError("`ratings` is for the scorer `embedding`")
        if self.thresholds and not 0 <= self.thresholds[0] <= self.thresholds[1] <= self.thresholds[2] < 1:
            raise ValueError("`thresholds` must rise, from 0 to below 1")
        return self

    @property
    def model_name(self) -> str:
        if self.scorer == "cometkiwi":
            return self.model or "Unbabel/wmt22-cometkiwi-da"
        return self.model or "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TranslateSettings(BaseModel):
    model_config = _CONFIG

    source: str | None = Field(default=None, min_length=1)
    """A file, folder or glob of id, text and any metadata. Unset: the project's train articles in `source_lang`."""
    source_lang: str = Field(default="en", pattern=_LANGUAGE)
    """The language to translate from."""
    target_lang: str = Field(default="de", pattern=_LANGUAGE)
    """The language to translate into."""
    max_documents: int | None = Field(default=None, ge=1)
    """Translate only a sample of this size."""
    max_document_bytes: int | None = Field(default=None, ge=1)
    """Leave longer documents out of the source."""

    model: str | None = Field(default=None, min_length=1)
    """A Marian or T5 model's hub name or folder (unset: OPUS-MT for the pair), or the model's name at `endpoint`."""
    prefix: str | None = None
    """What a local model needs before each sentence, such as "<2de> ". Unset: what its config.json says."""
    beam_size: int = Field(default=1, ge=1, le=16)
    """Of a local model."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where local models run."""

    endpoint: str | None = Field(default=None, pattern=r"^https?://[^/@\s]+(/\S*)?$")
    """The base URL of an OpenAI-compatible server, such as "http://127.0.0.1:8000/v1"."""
    api_key_from: str = "ZXELL_TRANSLATE_KEY"
    """The environment variable that holds the endpoint's key, if it needs one."""
    concurrency: int = Field(default=16, ge=1, le=1024)
    """The most requests in flight."""
    timeout_s: float = Field(default=300, gt=0)
    """How long to wait for a reply."""
    attempts: int = Field(default=8, ge=1)
    """Tries of one request before the run stops."""
    backoff_s: float = Field(default=1, ge=0)
    """The first wait between tries. It doubles, up to a minute."""
    request: dict[str, object] = {}
    """More fields for each request, such as { chat_template_kwargs = { enable_thinking = false } }."""
    context_window: int = Field(default=8192, ge=512)
    """The tokens that the endpoint's model can hold: prompt and reply together."""
    context_tokens: int = Field(default=256, ge=0)
    """How much of the previous chunk's translation goes with the next chunk."""

    bucket_limits: tuple[int, int, int] = (512, 2048, 8192)
    """The most source tokens of a short, a medium and a long document. Longer ones overflow."""
    source_budgets: tuple[int, int, int, int] = (512, 1024, 768, 512)
    """The most source tokens of a chunk, by bucket."""
    target_budgets: tuple[int, int, int, int] = (1408, 2688, 2048, 1408)
    """The most tokens to generate for a chunk, by bucket."""
    alpha: float = Field(default=2.5, gt=0)
    """A chunk may generate alpha * its tokens + beta, within its target budget."""
    beta: int = Field(default=32, ge=0)
    """See `alpha`."""
    halvings: int = Field(default=3, ge=0, le=8)
    """How often a chunk with a faulty translation is halved and tried again before its document is rejected."""
    min_length_ratio: float = Field(default=0.35, ge=0, lt=1)
    """A chunk's translation with fewer bytes than this share of its source has left something out."""

    quality: QualitySettings = QualitySettings()

    @field_validator("source_lang", "target_lang")
    @classmethod
    def _spelt_as_articles_are(cls, tag: str) -> str:
        from zxell_assets.project.language_tags import normalised

        return normalised(tag) or tag

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.source_lang == self.target_lang:
            raise ValueError("`source_lang` and `target_lang` must differ")
        if self.endpoint and not self.model:
            raise ValueError("`endpoint` needs `model`, the name under which the server knows it")
        if list(self.bucket_limits) != sorted(self.bucket_limits):
            raise ValueError("`bucket_limits` must rise")
        if min(*self.bucket_limits, *self.source_budgets, *self.target_budgets) < 8:
            raise ValueError("bucket limits and budgets must be 8 tokens or more")
        return self

    @property
    def model_name(self) -> str:
        return self.model or f"Helsinki-NLP/opus-mt-{self.source_lang}-{self.target_lang}"

    @property
    def label(self) -> str:
        """What the shards call the translations' language."""
        return self.target_lang + TRANSLATED_SUFFIX

    def deciding(self) -> dict[str, object]:
        """The settings that decide a text's translation. A server may move without changing it."""
        return {"model": self.model_name, "served": bool(self.endpoint), **self.model_dump(include=_DECIDING)}
