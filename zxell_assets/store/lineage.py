"""The graph: what each asset is made from. Dagster's edges and the certificates' chain both come from here."""

from collections.abc import Callable
from dataclasses import dataclass

from zxell_assets.project import Project
from zxell_assets.store.sealed import digest
from zxell_model.errors import BadInput
from zxell_model.files import sha256_of


@dataclass(frozen=True)
class Recipe:
    upstream: tuple[str, ...]
    reads: Callable[[Project], object]
    """The settings that decide the asset's data and its checks."""
    version: int = 1
    """Raise it when the same inputs would give other data or another verdict."""
    frozen: bool = False
    """Stays as it is when upstream data changes."""

    def fingerprint(self, project: Project) -> str:
        return digest(self.version, self.reads(project))


def hash_of_named_file(project: Project, key: str, path: str) -> str:
    try:
        return sha256_of(project.resolve(path))
    except OSError as error:
        raise BadInput(f"{key} names {project.resolve(path)}, which cannot be read: {error.strerror}.") from None


def _cleaning(project: Project) -> object:
    return project.settings.clean, project.settings.gate, project.settings.exclude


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
    return hash_of_named_file(project, "tokenizer.model", tokenizer.model) if tokenizer.model else trained


def _training(project: Project) -> object:
    return project.settings.train.name, project.settings.train.deciding()


def lineage(project: Project) -> dict[str, Recipe]:
    """In an order in which the assets can be built."""
    translation, ablations = _optional_groups(project)
    return {
        "raw_articles": Recipe((), lambda project: project.settings.sources),
        "cleaned_articles": Recipe(("raw_articles",), _cleaning, version=2),
        "unique_articles": Recipe(("cleaned_articles",), lambda project: project.settings.dedup),
        "split_boundaries": Recipe(("unique_articles",), _splitting),
        "tokenizer": Recipe(("split_boundaries",), _tokenizing, frozen=True),
        **translation,
        "tokenized_shards": Recipe(
            ("split_boundaries", "tokenizer", *list(translation)[-1:]), lambda project: project.settings.shards
        ),
        "shard_index": Recipe(("tokenized_shards",), lambda project: project.settings.gate),
        "s_baseline_checkpoint": Recipe(("shard_index",), _training),
        "model_report": Recipe(("s_baseline_checkpoint",), lambda project: None),
        **ablations,
    }


def _optional_groups(project: Project) -> tuple[dict[str, Recipe], dict[str, Recipe]]:
    translation, ablations = {}, {}
    if project.settings.translate:
        from zxell_assets.translate.recipes import translation_recipes

        translation = translation_recipes(project.settings.translate)
    if project.settings.ablate:
        from zxell_assets.ablate.recipes import ablation_recipes

        ablations = ablation_recipes()
    return translation, ablations


def ancestors(project: Project, asset: str) -> list[str]:
    """All that the asset is made from, sources first."""
    graph, found = lineage(project), {asset}
    for name in reversed(graph):
        if name in found:
            found.update(graph[name].upstream)
    return [name for name in graph if name in found and name != asset]
