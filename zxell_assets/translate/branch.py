"""What every stage of the branch starts from: its settings and its libraries."""

from importlib.util import find_spec

from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import TranslateSettings
from zxell_model.errors import BadInput


def require_libraries() -> None:
    if not all(map(find_spec, ("ctranslate2", "huggingface_hub", "sentencex", "sklearn", "transformers"))):
        raise BadInput('[translate] needs more libraries: pip install "zxell[translate]"')


def settings_of(project: Project) -> TranslateSettings:
    assert project.settings.translate, "The branch's assets exist only where it is configured."
    return project.settings.translate


def glotlid_path(project: Project) -> str | None:
    path = settings_of(project).quality.glotlid
    return str(project.resolve(path)) if path else None
