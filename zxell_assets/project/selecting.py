"""Which assets and shards a run covers."""

from zxell_assets.project.folder import Project
from zxell_assets.project.graph import ancestors, lineage
from zxell_model.errors import BadInput


def select(
    project: Project, until: str | None, only: str | None, shards: str | None, *, retrain_tokenizer: bool
) -> tuple[list[str], tuple[str, str]]:
    """The assets in their order, and the first and last shard."""
    assets, names = list(lineage(project)), project.settings.shards.names
    if until and only:
        raise BadInput("Give --until or --only, not both.")
    if target := until or only or (shards and "tokenized_shards"):
        if target not in assets:
            raise BadInput(f"There is no asset {target}. The assets are {', '.join(assets)}.")
        assets = [target] if only else [*ancestors(project, target), target]
    first, _, last = shards.partition("..") if shards else (names[0], "", names[-1])
    last = last.lstrip(".") or first
    if first not in names or last not in names[names.index(first) :]:
        raise BadInput(f"--shards {shards} is not a range within {names[0]}..{names[-3]}, val_000, test_000.")
    if retrain_tokenizer and "tokenizer" not in assets:
        raise BadInput("--retrain-tokenizer needs a run that includes the asset tokenizer.")
    return assets, (first, last)
