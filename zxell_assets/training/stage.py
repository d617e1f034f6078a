"""`s_baseline_checkpoint`: a model trained on the certified shards, under the canary's watch."""

from collections.abc import Callable
from pathlib import Path

from zxell_assets.project.folder import Project
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Manifest, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.layout import rows_of_shard
from zxell_assets.training.progress import following
from zxell_model.corpus import Corpus, open_corpus
from zxell_model.errors import BadInput, Blocked
from zxell_model.findings import CANARY_FILE, CanaryTripped, EasyArticle, Findings
from zxell_model.launch import launch
from zxell_model.runs import LogLine, RunState, open_run, run_folder
from zxell_model.shard_format import INDEX_FILE, ShardIndex, read_index

CANARY = "canary"
LISTED_ARTICLES = 20


def certified_corpus(project: Project, chain: Chain) -> Corpus:
    """Once they are open, a rebuild of the shards cannot disturb their reader, so the lock is held only until then."""
    store = store_of(project)
    with store.locked():
        certified_index = ShardIndex.model_validate_json(store.read(chain["shard_index"].files["index"][0]))
        try:
            corpus = open_corpus(project.shards_dir)
        except Blocked:
            store.recheck(chain["tokenized_shards"].files)
            raise
    if corpus.index.fingerprint != certified_index.fingerprint:
        raise Blocked(f"{INDEX_FILE} was changed after its check. Run: zxell run")
    return corpus


def run_of(project: Project, checkpoint: Manifest) -> RunState:
    return open_run(store_of(project).path_of(checkpoint.files["checkpoint"][0]).parent)


def has_its_parent(project: Project, checkpoint: Manifest) -> bool:
    """`train.init_from` names a run whose checkpoint can change while the settings stay the same."""
    settings = project.settings.train
    return not settings.init_from or run_of(project, checkpoint).matches(read_index(project.shards_dir), settings)


def train_model(project: Project, upstream: Chain, on_log: Callable[[LogLine, Path], None]) -> Outcome:
    """`on_log` gets each new line of the log, and the run's folder."""
    settings, corpus = project.settings.train, certified_corpus(project, upstream)
    folder = run_folder(project.runs_dir, corpus.index, settings)
    try:
        with project.progress(f"Training {settings.preset}", settings.steps) as advance:
            follow = following(advance, lambda line: on_log(line, folder))
            run = launch(project.shards_dir, corpus, settings, folder, follow)
    except CanaryTripped as tripped:
        message = _explain(project, upstream, tripped.report, folder / CANARY_FILE)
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


def _explain(project: Project, upstream: Chain, report: Findings, details: Path) -> str:
    lines = []
    for finding in report.findings:
        lines += [finding.message, *_name_articles(project, upstream, finding.articles[:LISTED_ARTICLES])]
    lines.append(f"Training stopped at step {report.step:,}. All findings: {details}")
    if languages := [finding.language for finding in report.findings if finding.language]:
        lines.append(
            "Mend the source, or leave the articles out with [[exclude]]. If the data is as it should be, "
            f"add {listed(languages)} to train.canary_exempt."
        )
    return "\n".join(lines)


def _name_articles(project: Project, upstream: Chain, easy: list[EasyArticle]) -> list[str]:
    articles, shards = Articles(store_of(project), upstream), project.settings.shards
    rows_in = {
        name: rows_of_shard(articles, shards.names.index(name.removesuffix(".bin")), shards.train)
        for name in {article.shard for article in easy}
    }
    lines = []
    for article in easy:
        row = rows_in[article.shard][article.position]
        source = f"{articles.ids[row].as_py()} in {articles.channels.names[articles.channels.codes[row]]}"
        lines.append(
            f"  {excerpt(source)}: {article.tokens:,} tokens, loss {article.loss:.2f}: {excerpt(article.middle, 80)}"
        )
    return lines
