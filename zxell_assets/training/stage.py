"""`s_baseline_checkpoint`: a model trained on the certified shards."""

from collections.abc import Callable

from zxell_assets.project import Project
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Outcome
from zxell_model.corpus import open_corpus
from zxell_model.errors import Blocked
from zxell_model.runs import LogLine, run_folder
from zxell_model.shard_format import INDEX_FILE, ShardIndex


def train_model(project: Project, upstream: Chain, on_log: Callable[[LogLine], None]) -> Outcome:
    from zxell_model.train import train

    store, settings = project.store, project.settings.train
    # Once they are open, a rebuild of the shards cannot disturb this run, so it holds the lock only until then.
    with store.locked():
        certified_index = ShardIndex.model_validate_json(store.read(upstream["shard_index"].files["index"][0]))
        try:
            corpus = open_corpus(project.shards_dir)
        except Blocked:
            store.recheck(upstream["tokenized_shards"].files)
            raise
    if corpus.index.fingerprint != certified_index.fingerprint:
        raise Blocked(f"{INDEX_FILE} was changed after its check. Run: zxell run")
    folder = run_folder(project.runs_dir, corpus.index, settings)
    with project.progress(f"Training {settings.preset}", settings.steps) as advance:
        done = 0

        def follow(line: LogLine) -> None:
            nonlocal done
            advance(line["step"] - done)
            done = line["step"]
            on_log(line)

        run = train(corpus, settings, folder, follow)
    facts = {
        "preset": settings.preset,
        "parameters": run.parameters,
        "steps": run.steps,
        "tokens": run.tokens,
        "perplexities": [{"lang": lang, "val_perplexity": round(value, 2)} for lang, value in run.perplexities.items()],
        "checkpoint": str(run.checkpoint),
    }
    return Outcome({"checkpoint": [store.adopt(run.checkpoint, run.checkpoint_sha256)]}, facts)
