"""`ablations`: a run for each arm and seed. They differ in their text alone, and all train on as many tokens."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from zxell_assets.project.ablate_settings import Arm
from zxell_assets.project.arms import arms_of, languages_of, settings_of, trials_of
from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import STRICTNESS
from zxell_assets.project.wording import listed
from zxell_assets.store.certificates import Chain, standing
from zxell_assets.store.manifests import Manifest, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.training.progress import following
from zxell_assets.training.stage import certified_corpus, with_its_key
from zxell_model.corpus import Corpus, open_corpus
from zxell_model.errors import BadInput
from zxell_model.launch import launch
from zxell_model.runs import RunState, run_folder
from zxell_model.shard_format import TRANSLATED_SUFFIX


class Supply(NamedTuple):
    folder: Path
    corpus: Corpus
    weights: dict[str, float]
    """Of every language in train."""

    @property
    def tokens(self) -> int:
        return sum(count for lang, count in self.corpus.index.tokens_by_language("train").items() if self.weights[lang])


def has_runs(manifest: Manifest, names: Sequence[str]) -> bool:
    return all(name in manifest.files for name in names)


def train_arms(project: Project, upstream: Chain, wanted: Sequence[str]) -> Outcome:
    trials, store = trials_of(project), store_of(project)
    _check_tasks(project)
    files, runs = {}, {}
    with TemporaryDirectory(dir=store.folder, prefix="scratch-") as scratch:
        supplies = _supplies(project, upstream, Path(scratch))
        for name in wanted:
            arm, seed = trials[name]
            run = _train(project, name, arms_of(project)[arm], supplies[arm], seed)
            files[name] = [store.adopt(run.checkpoint, str(run.checkpoint_sha256))]
            runs[name] = {"run": run.folder.name, "tokens": run.tokens, "tokens_of_text": supplies[arm].tokens}
    state, _, last = standing(project, "ablations", upstream)
    if last and state == "built":
        files, runs = last.files | files, last.facts["_runs"] | runs
    facts = {"runs": len(runs), "_runs": runs, "_missing_partitions": [name for name in trials if name not in files]}
    return Outcome({name: files[name] for name in trials if name in files}, facts)


def _check_tasks(project: Project) -> None:
    """Before the hours of training, not after."""
    from zxell_assets.ablate.tasks import read_task

    settings = settings_of(project)
    for name, path in settings.tasks.items():
        read_task(project, name, path, settings.prompt)


def _supplies(project: Project, upstream: Chain, scratch: Path) -> dict[str, Supply]:
    own, arms, supplies = certified_corpus(project, upstream), arms_of(project), {}
    split = settings_of(project).split
    if missing := [lang for lang in languages_of(project) if lang not in own.index.tokens_by_language(split)]:
        raise BadInput(f"Ablations are measured on native text, but {split} has none in {listed(missing)}.")
    graded = {}
    for at_random in {arm.at_random for arm in arms.values() if arm.translations}:
        from zxell_assets.ablate.graded_shards import write_graded_shards

        folder, filtered = scratch / ("random" if at_random else "scored"), upstream["filtered_translations"]
        graded[at_random] = folder, write_graded_shards(project, filtered, own, folder, at_random=at_random)
    for name, arm in arms.items():
        folder, corpus = graded[arm.at_random] if arm.translations else (project.shards_dir, own)
        if arm.shards:
            folder, corpus = project.resolve(arm.shards), open_corpus(project.resolve(arm.shards))
            if corpus.index.tokenizer_sha256 != own.index.tokenizer_sha256:
                raise BadInput(
                    f"ablate.arms.{name}.shards has another tokenizer. Build them with tokenizer.model set to this "
                    "project's data/shards/tokenizer.model."
                )
        supplies[name] = Supply(folder, corpus, _weights(project, name, arm, corpus))
    return supplies


def _weights(project: Project, name: str, arm: Arm, corpus: Corpus) -> dict[str, float]:
    present, chosen = corpus.index.tokens_by_language("train"), languages_of(project)
    label = project.settings.translate.label if project.settings.translate else ""
    if unknown := sorted(arm.language_weights.keys() - {*present, label}):
        raise BadInput(f"ablate.arms.{name}.language_weights names {listed(unknown)}, which train does not have.")
    given = project.settings.train.language_weights | arm.language_weights
    weights = {
        lang: given.get(lang, 1) if not chosen or lang.removesuffix(TRANSLATED_SUFFIX) in chosen else 0
        for lang in {*present, label}
    }
    weights |= arm.language_weights
    if arm.translations:
        from zxell_assets.ablate.graded_shards import GRADE_LABELS

        least = len(STRICTNESS) if arm.translations == "none" else STRICTNESS.index(arm.translations)
        weights |= {lang: weights[label] * (grade >= least) for grade, lang in enumerate(GRADE_LABELS)} | {label: 0}
    return {lang: float(weights[lang]) for lang in sorted(present)}


def _train(project: Project, name: str, arm: Arm, supply: Supply, seed: int) -> RunState:
    ablate, train = settings_of(project), with_its_key(project, project.settings.train)
    changes = {"steps": ablate.steps or train.steps, "init_from": ablate.init_from or train.init_from}
    changes |= {"mode": arm.mode or train.mode, "processes": arm.processes or train.processes}
    settings = train.model_copy(update={**changes, "name": None, "seed": seed, "language_weights": supply.weights})
    folder = run_folder(project.runs_dir, supply.corpus.index, settings)
    with project.progress(f"Training {name}", settings.steps) as advance:
        follow = following(advance)
        run = launch(supply.folder, supply.corpus, settings, folder.with_name(f"{name}-{folder.name}"), follow)
    if run is None:
        raise BadInput("The run is on the machine with node rank 0. Give this one that rank to keep the model here.")
    return run
