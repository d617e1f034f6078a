"""The KletterMix branch. Stages are imported when they run: their libraries are an extra, and slow to load."""

from functools import partial

import dagster as dg

from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.project.folder import Project
from zxell_assets.sources.watching import sources_unchanged
from zxell_assets.store.building import Build, materialize
from zxell_assets.translate.branch import require_libraries

GROUP = "translation"


@certified_asset(GROUP, kinds={"parquet"})
def translation_source(project: Project, context: dg.AssetExecutionContext) -> Build:
    """The documents to translate, with their metadata: those of `translate.source`, or the project's train articles."""
    from zxell_assets.translate.source import gather_source

    return materialize(project, "translation_source", gather_source, still_current=partial(sources_unchanged, project))


@certified_asset(
    GROUP,
    warnings={"few_rejected": "At most 5% of the documents could not be translated whole."},
    # The partitions of tokenized_shards, so that one run can cover both.
    partitions=lambda project: project.settings.shards.names,
    kinds={"parquet"},
)
def translated_documents(project: Project, context: dg.AssetExecutionContext) -> Build:
    """One partition for each train shard; val and test stay empty. No finished document is translated twice."""
    require_libraries()
    from zxell_assets.translate.stage import covers, translate_shards

    names = list(context.partition_keys)
    translate, is_current = partial(translate_shards, wanted=names), partial(covers, shards=names)
    build = materialize(project, "translated_documents", translate, still_current=is_current, hold_lock=False)
    for name in names:
        counts = {f"{key}_in_shard": count for key, count in build.manifest.facts["_shards"][name].items()}
        context.add_asset_metadata(counts, partition_key=name)
    return build


@certified_asset(
    GROUP,
    checks={
        "suspect_share": "The detectors set aside at most 1% of the translations' bytes.",
        "short_tail": "In each length bucket, at most 5% of the translations are far shorter than is usual.",
        "any_left": "Not every translation is set aside.",
    },
    kinds={"parquet"},
)
def checked_translations(project: Project, context: dg.AssetExecutionContext) -> Build:
    """**The gate**, for translations. Suspects, copies, benchmark text and leaks of held-out articles are set aside."""
    require_libraries()
    from zxell_assets.translate.gate import check_translations

    return materialize(project, "checked_translations", check_translations)


@certified_asset(GROUP, kinds={"huggingface"})
def quality_pilot(project: Project, context: dg.AssetExecutionContext) -> Build:
    """A stratified sample, scored against its sources by a multilingual embedding model or by COMETKiwi."""
    require_libraries()
    from zxell_assets.translate.pilot import score_pilot

    return materialize(project, "quality_pilot", score_pilot)


@certified_asset(
    GROUP,
    checks={"proxy_correlation": "The proxy ranks held-out pilot documents much as the scorer does."},
    kinds={"scikitlearn"},
)
def quality_proxy(project: Project, context: dg.AssetExecutionContext) -> Build:
    """A score for every translation, from gradient-boosted trees that see its text and only the source's length."""
    require_libraries()
    from zxell_assets.translate.proxy import fit_proxy

    return materialize(project, "quality_proxy", fit_proxy)


@certified_asset(GROUP, kinds={"parquet"})
def filtered_translations(project: Project, context: dg.AssetExecutionContext) -> Build:
    """The splits loose, medium and strict. That of `translate.quality.train_on` joins the train shards."""
    require_libraries()
    from zxell_assets.translate.filtering import filter_translations

    return materialize(project, "filtered_translations", filter_translations)
