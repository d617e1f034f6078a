"""From the sources to train, val and test."""

from functools import partial

import dagster as dg

from zxell_assets.corpus.cleaning import clean_and_check, is_as_from_nothing
from zxell_assets.corpus.duplicates.stage import remove_duplicates
from zxell_assets.corpus.splits.stage import split_articles
from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.project.folder import Project
from zxell_assets.sources.stage import read_sources
from zxell_assets.sources.watching import sources_unchanged
from zxell_assets.store.building import Build, materialize
from zxell_assets.tokens.shards.sets import keep_sets_of_unfinished_runs
from zxell_assets.tokens.shards.withdrawal import withdraw_published_set
from zxell_assets.training.model_card import mark_withdrawn_runs


@certified_asset(
    "articles",
    checks={"bad_row_share": "At most 1% of a file's rows are unreadable."},
    warnings={"all_rows_read": "No row is unreadable. Those that are stand in the view `bad_rows`."},
    kinds={"duckdb", "parquet"},
)
def raw_articles(project: Project, context: dg.AssetExecutionContext) -> Build:
    """Every row of the sources, as it came, with a unique id. Only new and changed files are read."""
    keep_sets_of_unfinished_runs(project)
    return materialize(project, "raw_articles", read_sources, still_current=partial(sources_unchanged, project))


@certified_asset(
    "articles",
    checks={
        "suspect_share": "All detectors together set aside or cut out at most 1% of any language's bytes.",
        "arrow_count": "Texts that hold a printed structure with `=>` are at most 1% of any language's bytes.",
        "zlib_ratio": "Long texts that compress far better than prose are at most 1% of any language's bytes.",
        "placeholder_share": "Repeated paywall and consent pages are at most 5% of any language's bytes.",
        "source_share": "No kind of junk is over 10% of a source's bytes, and no other rule takes over half.",
        "filter_quality": "A learnt filter with a threshold tells held-out examples apart far better than chance.",
        "articles_lost": "No source has lost over half of its articles since the last certificate.",
        "length_gap": "No language's mean length is far above its median.",
        "new_batch": "What has arrived since the last certificate is not much dirtier than the corpus may be.",
    },
    warnings={
        "rescued_dumps": "No collector stores page trees, from which the text has to be rescued.",
        "drift": "No stretch of a channel departs from the channel's own past, or from its peers.",
        "channel_health": "No channel, and no month of one, keeps giving junk.",
        "articles_fewer": "No source has lost over a tenth of its articles since the last certificate.",
        "decisions_match": "Every [[exclude]] and [[keep]] names articles that are there.",
        "length_drift": "New articles are about as long as the certified ones of their language.",
    },
    config_schema={"compact": dg.Field(bool, False, description="Apply all that is known of boilerplate.")},
    kinds={"duckdb", "parquet"},
)
def cleaned_articles(project: Project, context: dg.AssetExecutionContext) -> Build:
    """Plain text without markup, junk or boilerplate. **The gate:** a few suspects are set aside, and many block."""
    compact = context.op_execution_context.op_config["compact"]
    clean = partial(clean_and_check, compact=compact)
    build = materialize(
        project, "cleaned_articles", clean, still_current=lambda last: not compact or is_as_from_nothing(last)
    )
    withdraw_published_set(project)
    mark_withdrawn_runs(project)
    return build


@certified_asset(
    "articles",
    warnings={"stand_in_texts": "No channel has one text under many headlines, as a paywall would give."},
    kinds={"duckdb", "parquet"},
)
def unique_articles(project: Project, context: dg.AssetExecutionContext) -> Build:
    """Without repeated links, exact copies and near-copies. The earliest of each stays, unless it is a stub."""
    return materialize(project, "unique_articles", remove_duplicates)


@certified_asset(
    "articles",
    checks={
        "every_language_held_out": "Every language has articles in train, val and test.",
        "no_leakage": "No val or test article is copied in, or mostly contained in, a train article.",
    },
    warnings={
        "languages_big_enough": "No language is so small that it only trains.",
        "enough_dates": "No language with dates has too few to fill val and test.",
    },
    kinds={"duckdb", "parquet"},
)
def split_boundaries(project: Project, context: dg.AssetExecutionContext) -> Build:
    """In each language, the newest articles are test, those before them val, and the rest train."""
    return materialize(project, "split_boundaries", split_articles)
