"""The arms and trials that the settings of the ablations stand for."""

from typing import NamedTuple

from zxell_assets.project.ablate_settings import AblateSettings, Arm
from zxell_assets.project.folder import Project
from zxell_model.errors import BadInput


class Trial(NamedTuple):
    arm: str
    seed: int


def settings_of(project: Project) -> AblateSettings:
    assert project.settings.ablate, "The ablations exist only where they are configured."
    return project.settings.ablate


def arms_of(project: Project) -> dict[str, Arm]:
    arms, translate = settings_of(project).arms, project.settings.translate
    if not arms and translate:
        arms = {"native": Arm(translations="none"), "all": Arm(translations="all")}
        if translate.quality.scorer != "none" and translate.quality.train_on != "all":
            arms["filtered"] = Arm(translations=translate.quality.train_on)
    if not arms:
        raise BadInput("ablate.arms is empty. Name some, such as { even = {}, more_ja = { language_weights.ja = 3 } }.")
    for name, arm in arms.items():
        if arm.translations and not translate:
            raise BadInput(f"ablate.arms.{name}.translations needs a [translate] table.")
        if translate and translate.quality.scorer == "none" and arm.translations not in (None, "none", "all"):
            raise BadInput(f'ablate.arms.{name}.translations needs scores, but translate.quality.scorer is "none".')
    return arms


def languages_of(project: Project) -> tuple[str, ...]:
    """Empty for all."""
    translate = project.settings.translate
    return settings_of(project).languages or ((translate.target_lang,) if translate else ())


def trials_of(project: Project) -> dict[str, Trial]:
    """By partition. Seed by seed, so that an early look already has every arm."""
    seeds = range(project.settings.train.seed, project.settings.train.seed + settings_of(project).seeds)
    return {f"{arm}-seed{seed}": Trial(arm, seed) for seed in seeds for arm in arms_of(project)}
