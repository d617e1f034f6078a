"""`ablation_table`: every run scored on the same native articles, and each arm's mean and spread over its seeds."""

import numpy as np
import orjson

from zxell_assets.project.arms import arms_of, languages_of, settings_of, trials_of
from zxell_assets.project.folder import Project
from zxell_assets.project.wording import listed
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Facts, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.training.stage import certified_corpus
from zxell_model.corpus import Corpus
from zxell_model.errors import Blocked
from zxell_model.runs import RunState, open_run

type Measures = dict[str, float]
_BITS = "bits_per_byte"


def tabulate(project: Project, upstream: Chain) -> Outcome:
    trials, made = trials_of(project), upstream["ablations"]
    if missing := made.facts["_missing_partitions"]:
        raise Blocked(f"{listed(missing)}: not trained yet. Run: zxell run --until ablation_table")
    runs = {name: open_run(store_of(project).path_of(made.files[name][0]).parent) for name in trials}
    measures = _measure(project, certified_corpus(project, upstream), runs)
    by_arm = {arm: [name for name, trial in trials.items() if trial.arm == arm] for arm in arms_of(project)}
    bits = {arm: np.array([measures[name][_BITS] for name in names]) for arm, names in by_arm.items()}
    baseline, rows = next(iter(bits)), []
    for arm, names in by_arm.items():
        sizes = made.facts["_runs"][names[0]]
        row = {"arm": arm, "tokens": sizes["tokens"], "epochs": round(sizes["tokens"] / sizes["tokens_of_text"], 2)}
        for key in measures[names[0]]:
            row[key] = _with_spread(np.array([measures[name][key] for name in names]), ".3f" if _BITS in key else ".1f")
            if key == _BITS:
                row["change"] = "" if arm == baseline else _with_spread(bits[arm] - bits[baseline], "+.3f")
        rows.append(row)
    facts: Facts = {
        "ablations": rows,
        "runs": [
            {"run": run.folder.name, **{key: round(value, 4) for key, value in measures[name].items()}}
            for name, run in runs.items()
        ],
        "_bits": {arm: own.tolist() for arm, own in bits.items()},
        "_measured_on": " ".join([*languages_of(project), settings_of(project).split]),
        "_reported": ["ablations", "runs"],
    }
    return Outcome({"scores": [store_of(project).put("ablations", ".json", orjson.dumps(measures))]}, facts)


def _measure(project: Project, corpus: Corpus, runs: dict[str, RunState]) -> dict[str, Measures]:
    from zxell_assets.ablate.tasks import read_task
    from zxell_model.evaluation import evaluate
    from zxell_model.multiple_choice import accuracy, log_likelihoods

    settings, device, chosen = settings_of(project), project.settings.train.device, languages_of(project)
    tasks = {name: read_task(project, name, path, settings.prompt) for name, path in settings.tasks.items()}
    # What any run has trained on is left out for all of them.
    rivals = tuple({run.trained_on_sha256: run for run in runs.values()}.values())
    measures = {}
    with project.progress("Scoring the runs", len(runs)) as advance:
        for name, run in runs.items():
            scores = evaluate(run, corpus, settings.split, device, rivals)
            languages = {lang: score for lang, score in scores.languages.items() if not chosen or lang in chosen}
            if not languages:
                raise Blocked(f"{settings.split} has no article left that none of the arms has trained on.")
            overall = scores.model_copy(update={"languages": languages}).with_all["all"]
            own = {_BITS: overall.bits_per_byte, "perplexity": overall.perplexity}
            if len(languages) > 1:
                own |= {f"{lang}_{_BITS}": score.bits_per_byte for lang, score in languages.items()}
            percents = {
                f"{task} %": 100 * accuracy(questions, log_likelihoods(run, questions, device)).normalised
                for task, questions in tasks.items()
            }
            measures[name] = (
                own | percents | ({"mean of tasks %": float(np.mean([*percents.values()]))} if tasks else {})
            )
            advance(1)
    return measures


def _with_spread(values: np.ndarray, style: str) -> str:
    """The mean, and the standard deviation over the seeds."""
    return f"{values.mean():{style}}" + (f" ± {values.std(ddof=1):{style.lstrip('+')}}" if len(values) > 1 else "")
