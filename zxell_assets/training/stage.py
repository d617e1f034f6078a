"""`s_baseline_checkpoint`: a model trained on the certified shards, under the canary's watch."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from zxell_assets.corpus.splits.boundaries import VAL
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.store.building import Build, materialize
from zxell_assets.store.certificates import Chain, certified, certified_upstream
from zxell_assets.store.manifests import Check, Manifest, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.sets import keep_published_set, members_path
from zxell_assets.training.progress import following
from zxell_assets.training.resuming import shards_to_resume, stopped_run
from zxell_model.corpus import Corpus, open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.findings import CANARY_FILE, CanaryTripped, EasyArticle, Findings
from zxell_model.launch import launch
from zxell_model.runs import LogLine, RunState, open_run, run_folder
from zxell_model.settings import TrainSettings
from zxell_model.shard_format import INDEX_FILE, ShardIndex

ASSET, CANARY = "s_baseline_checkpoint", "canary"
LISTED_ARTICLES = 20


type OnLog = Callable[[LogLine, Path], None]
"""Gets each new line of the log, and the run's folder."""


def certified_corpus(project: Project, chain: Chain) -> Corpus:
    """Once they are open, a rebuild of the shards cannot disturb their reader, so the lock is held only until then."""
    store = store_of(project)
    with store.locked():
        certified_index = ShardIndex.model_validate_json(store.read(chain["shard_index"].files["index"][0]))
        try:
            corpus = open_corpus(project.shards_dir)
        except Blocked:
            store.recheck(chain["tokenized_shards"].files | chain["shard_index"].files)
            raise
    if corpus.index.fingerprint != certified_index.fingerprint:
        raise Blocked(f"{INDEX_FILE} was changed after its check. Run: zxell run")
    return corpus


def with_its_key(project: Project, settings: TrainSettings) -> TrainSettings:
    """Like every path in zxell.toml, the key's is relative to the project."""
    return settings.model_copy(update={"key_file": settings.key_file and str(project.resolve(settings.key_file))})


def run_of(project: Project, checkpoint: Manifest) -> RunState:
    return open_run(store_of(project).path_of(checkpoint.files["checkpoint"][0]).parent)


def has_its_parent(project: Project, checkpoint: Manifest) -> bool:
    """`train.init_from` names a run whose checkpoint can change while the settings stay the same."""
    settings = project.settings.train
    return not run_of(project, checkpoint).has_another_parent(settings)


def build_checkpoint(project: Project, on_log: OnLog) -> Build:
    """A stopped run needs no certificate for what has arrived since, only that its own set is not withdrawn."""
    train = partial(train_model, on_log=on_log)
    try:
        with store_of(project).locked():
            certified_upstream(project, ASSET)
    except Blocked:
        if not stopped_run(project):
            raise
        return materialize(project, ASSET, train, hold_lock=False, upstream={})

    def is_current(checkpoint: Manifest) -> bool:
        return has_its_parent(project, checkpoint) and not stopped_run(project)

    return materialize(project, ASSET, train, still_current=is_current, hold_lock=False)


def train_model(project: Project, upstream: Chain, on_log: OnLog) -> Outcome:
    settings = project.settings.train
    if stopped := stopped_run(project):
        shards, folder = shards_to_resume(project, stopped), stopped.folder
        corpus = open_corpus(shards)
    else:
        corpus = certified_corpus(project, upstream)
        folder = run_folder(project.runs_dir, corpus.index, settings)
        with store_of(project).locked():
            shards = keep_published_set(project, certified(project, "shard_index"))
    try:
        with project.progress(f"Training {settings.preset}", settings.steps) as advance:
            follow = following(advance, lambda line: on_log(line, folder))
            run = launch(shards, corpus, with_its_key(project, settings), folder, follow)
    except CanaryTripped as tripped:
        message = _explain(members_path(project, corpus.index.fingerprint), tripped.report, folder / CANARY_FILE)
        return Outcome({}, {"run": folder.name}, [Check(name=CANARY, passed=False, message=message)])
    if run is None:
        raise BadInput("The run is on the machine with node rank 0. Give this one that rank to keep the model here.")
    facts = {
        "run": folder.name,
        "preset": settings.preset,
        "parameters": run.parameters,
        "steps": run.steps,
        "tokens": run.tokens,
        "perplexities": [{"lang": lang, "val_perplexity": round(value, 2)} for lang, value in run.perplexities.items()],
        "checkpoint": str(run.checkpoint),
    }
    verdict = "No language was implausibly easy or absent, and the loss did not diverge."
    if not run.perplexities:
        verdict = "The loss stayed finite. Val has no article to evaluate, so nothing else was watched."
    elif settings.canary_exempt:
        verdict += f" Exempt: {listed(settings.canary_exempt)}."
    files = {"checkpoint": [store_of(project).adopt(run.checkpoint, str(run.checkpoint_sha256))]}
    return Outcome(files, facts, [Check(name=CANARY, passed=True, message=verdict)])


def _explain(members: Path, report: Findings, details: Path) -> str:
    lines = []
    for finding in report.findings:
        lines += [finding.message, *_name_articles(members, finding.articles[:LISTED_ARTICLES])]
    lines.append(f"Training stopped at step {report.step:,}. All findings: {details}")
    if languages := [finding.language for finding in report.findings if finding.language]:
        lines.append(
            "Mend the source, or leave the articles out with [[exclude]]. If the data is as it should be, "
            f"add {listed(languages)} to train.canary_exempt."
        )
    return "\n".join(lines)


def _name_articles(members: Path, easy: list[EasyArticle]) -> list[str]:
    """They are of val, whose one shard has its articles in the order of their hashes."""
    val = pq.read_table(pa.OSFile(bytes(members))).filter(pc.field("split") == VAL).sort_by("text_hash")
    lines = []
    for article in easy:
        source = f"{val['id'][article.position]} in {val['channel'][article.position].as_py()}"
        lines.append(
            f"  {excerpt(source)}: {article.tokens:,} tokens, loss {article.loss:.2f}: {excerpt(article.middle, 80)}"
        )
    return lines
