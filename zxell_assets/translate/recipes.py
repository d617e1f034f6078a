"""The branch's part of the graph. `zxell status` reads this, so it imports nothing heavy."""

from importlib.util import find_spec

from zxell_assets.ingest.listing import list_files
from zxell_assets.ingest.reading import Origin
from zxell_assets.ingest.settings import SourceSettings
from zxell_assets.project import Project
from zxell_assets.store.lineage import Recipe
from zxell_assets.translate.settings import TranslateSettings
from zxell_model.errors import BadInput


def require_libraries() -> None:
    if not all(map(find_spec, ("ctranslate2", "huggingface_hub", "sentencex", "sklearn", "transformers"))):
        raise BadInput('[translate] needs more libraries: pip install "zxell[translate]"')


def settings_of(project: Project) -> TranslateSettings:
    assert project.settings.translate, "The branch's assets exist only where it is configured."
    return project.settings.translate


def source_files(project: Project) -> list[Origin]:
    pattern = str(settings_of(project).source)
    try:
        return list_files(SourceSettings(path=pattern), pattern, project.folder).files
    except BadInput as error:
        # Its advice is for [[sources]].
        raise BadInput(f"translate.source: {str(error).partition('. Set this under')[0]}.") from None


def glotlid_path(project: Project) -> str | None:
    path = settings_of(project).quality.glotlid
    return str(project.resolve(path)) if path else None


def translation_recipes(settings: TranslateSettings) -> dict[str, Recipe]:
    quality = settings.quality
    recipes = {
        "translation_source": Recipe(() if settings.source else ("split_boundaries",), _sourcing),
        "translated_documents": Recipe(
            ("translation_source",), lambda project: (settings.deciding(), project.settings.shards)
        ),
        "checked_translations": Recipe(("translated_documents", "split_boundaries"), _checking),
    }
    if quality.scorer != "none":
        recipes["quality_pilot"] = Recipe(
            ("checked_translations",), lambda _: (quality.scorer, quality.model_name, quality.pilot, quality.glotlid)
        )
        recipes["quality_proxy"] = Recipe(("quality_pilot",), lambda _: quality.min_correlation)
    last = list(recipes)[-1]
    return recipes | {"filtered_translations": Recipe((last,), lambda _: (quality.thresholds, quality.train_on))}


def _sourcing(project: Project) -> object:
    settings = settings_of(project)
    files = [(file.name, file.stamp) for file in source_files(project)] if settings.source else None
    return files, settings.source_lang, settings.max_documents, settings.max_document_bytes


def _checking(project: Project) -> object:
    settings = project.settings
    return settings.gate, settings.clean, settings.exclude, settings_of(project).quality.glotlid
