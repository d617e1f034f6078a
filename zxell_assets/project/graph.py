"""The graph: what each asset is made from. Dagster's edges and the certificates' chain both come from here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from zxell_assets.project.arms import arms_of, languages_of, settings_of
from zxell_assets.project.fingerprints import Code, digest, hash_of_code, hash_of_named_file, stamps_below
from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import QualitySettings, TranslateSettings
from zxell_model.runs import read_run
from zxell_model.shard_format import INDEX_FILE, tokenizer_in

# A package imports only from the floors below it, so each of these is all the code that its stages can run.
_READING = Code(("kernels", "store", "sources"), ("pyarrow", "duckdb", "orjson", "pycld2", "babel", "feedparser"))
_JUDGING = _READING.with_("steps", "corpus", libraries=("ftfy", "selectolax", "numpy"))
_ENCODING = _JUDGING.with_("tokens", libraries=("sentencepiece",))
_TRANSLATING = _JUDGING.with_("translate")
_ANY_RELEASE = 1


@dataclass(frozen=True)
class Recipe:
    upstream: tuple[str, ...]
    reads: Callable[[Project], object]
    """The settings that decide the asset's data and its checks."""
    code: Code | None = None
    """None for what is dear to make and stays valid across releases: the tokenizer, translations and runs."""
    frozen: bool = False
    """Stays as it is when upstream data changes."""
    is_baseline: bool = False
    """The next build is compared with this one."""

    def fingerprint(self, project: Project) -> str:
        return digest(hash_of_code(self.code) if self.code else _ANY_RELEASE, self.reads(project))


def _cleaning(project: Project) -> object:
    settings, learnt = project.settings, project.settings.filter
    named = {
        "clean.steps": settings.clean.steps,
        "clean.blocked_hosts": settings.clean.blocked_hosts,
        "filter.examples": [learnt.examples] if learnt and learnt.examples else [],
    }
    files = [hash_of_named_file(project, key, path) for key, paths in named.items() for path in paths]
    examples = [stamps_below(project, path) for path in (*learnt.good, *learnt.bad)] if learnt else []
    return settings.clean, settings.gate, settings.exclude, settings.keep, learnt, files, examples


def _splitting(project: Project) -> object:
    split = project.settings.split
    keys = {
        path: "split.benchmarks" if path in split.benchmarks else "ablate.tasks" for path in project.settings.benchmarks
    }
    return split, [hash_of_named_file(project, key, path) for path, key in keys.items()]


def _tokenizing(project: Project) -> object:
    tokenizer = project.settings.tokenizer
    # Named one by one: a key that a later release adds must not unfreeze the tokenizer.
    trained = tokenizer.vocab_size, float(tokenizer.sample_megabytes)
    if tokenizer.model and (path := tokenizer_path(project, tokenizer.model)):
        return hash_of_named_file(project, "tokenizer.model", str(path))
    return tokenizer.model or trained


def tokenizer_path(project: Project, name: str) -> Path | None:
    """None for a name on the hub, such as "openai-community/gpt2"."""
    path = project.resolve(name)
    if path.is_dir():
        return tokenizer_in(path)
    is_a_name = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) and path.suffix not in (".model", ".json", ".spm")
    return None if is_a_name and not path.exists() else path


def _training(project: Project) -> object:
    return project.settings.train.name, project.settings.train.deciding()


def lineage(project: Project) -> dict[str, Recipe]:
    """In an order in which the assets can be built."""
    translation = _translation_recipes(project.settings.translate) if project.settings.translate else {}
    return {
        "raw_articles": Recipe((), lambda project: project.settings.sources, _READING),
        "cleaned_articles": Recipe(("raw_articles",), _cleaning, _JUDGING, is_baseline=True),
        "unique_articles": Recipe(
            ("cleaned_articles",), lambda project: (project.settings.dedup, project.settings.keep), _JUDGING
        ),
        "split_boundaries": Recipe(("unique_articles",), _splitting, _JUDGING),
        "tokenizer": Recipe(("split_boundaries",), _tokenizing, frozen=True),
        **translation,
        "tokenized_shards": Recipe(
            ("split_boundaries", "tokenizer", *list(translation)[-1:]),
            lambda project: project.settings.shards,
            _ENCODING,
        ),
        "shard_index": Recipe(("tokenized_shards",), lambda project: project.settings.gate, _ENCODING),
        "s_baseline_checkpoint": Recipe(("shard_index",), _training),
        "model_report": Recipe(("s_baseline_checkpoint",), lambda project: None),
        **(_ABLATION_RECIPES if project.settings.ablate else {}),
    }


def code_behind(function: Callable[..., object]) -> str:
    """For the keys of stored tasks, whose results are as old as the code that made them."""
    package = function.__module__.removeprefix("zxell_assets.").partition(".")[0]
    floors = (_READING, _JUDGING, _ENCODING, _TRANSLATING)
    return hash_of_code(next((code for code in floors if package in code.packages), Code()))


def ancestors(project: Project, asset: str) -> list[str]:
    """All that the asset is made from, sources first."""
    graph, found = lineage(project), {asset}
    for name in reversed(graph):
        if name in found:
            found.update(graph[name].upstream)
    return [name for name in graph if name in found and name != asset]


def scoring(project: Project, quality: QualitySettings) -> list[str]:
    """What decides a translation's score."""
    ratings = [hash_of_named_file(project, "translate.quality.ratings", quality.ratings)] if quality.ratings else []
    return [quality.scorer, quality.model_name, *ratings]


def _translation_recipes(settings: TranslateSettings) -> dict[str, Recipe]:
    quality = settings.quality
    sourcing = settings.source, settings.source_lang, settings.max_documents, settings.max_document_bytes

    def checking(project: Project) -> object:
        return _cleaning(project), quality.glotlid

    recipes = {
        "translation_source": Recipe(() if settings.source else ("split_boundaries",), lambda _: sourcing),
        "translated_documents": Recipe(
            ("translation_source",), lambda project: (settings.deciding(), project.settings.shards)
        ),
        "checked_translations": Recipe(("translated_documents", "split_boundaries"), checking, _TRANSLATING),
    }
    if quality.scorer != "none":
        recipes["quality_pilot"] = Recipe(
            ("checked_translations",), lambda project: (*scoring(project, quality), quality.pilot, quality.glotlid)
        )
        recipes["quality_proxy"] = Recipe(("quality_pilot",), lambda _: quality.min_correlation)
    last = list(recipes)[-1]
    return recipes | {"filtered_translations": Recipe((last,), lambda _: (quality.thresholds, quality.train_on))}


def _trials(project: Project) -> object:
    settings, train, arms = settings_of(project), project.settings.train, arms_of(project)
    others = [
        hash_of_named_file(project, f"ablate.arms.{name}.shards", f"{arm.shards}/{INDEX_FILE}")
        for name, arm in arms.items()
        if arm.shards
    ]
    start = settings.init_from or train.init_from
    parent = read_run(project.runs_dir / start) if start else None
    deciding = settings.model_dump(include={"seeds", "steps", "init_from"})
    return deciding, arms, others, languages_of(project), train.deciding(), parent and parent.checkpoint_sha256


def _scoring(project: Project) -> object:
    settings = settings_of(project)
    tasks = [(name, hash_of_named_file(project, f"ablate.tasks.{name}", path)) for name, path in settings.tasks.items()]
    return settings.split, settings.prompt, tasks, list(arms_of(project))


_ABLATION_RECIPES = {"ablations": Recipe(("shard_index",), _trials), "ablation_table": Recipe(("ablations",), _scoring)}
