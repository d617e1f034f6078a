"""From articles to tokens."""

from functools import partial

import dagster as dg

from zxell_assets.defs.certified_asset import certified_asset
from zxell_assets.defs.metadata import as_metadata
from zxell_assets.project.folder import Project
from zxell_assets.store.building import Build, materialize
from zxell_assets.store.garbage import tidy
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.index import index_shards
from zxell_assets.tokens.shards.stage import has_shards, partition_of, write_shards
from zxell_assets.tokens.tokenizer.stage import make_tokenizer


@certified_asset(
    "tokens",
    checks={"lossless": "Decoding gives back the same text. For a model that you brought, this only warns."},
    config_schema={"retrain": dg.Field(bool, False, description="Train again on the present data. All ids change.")},
    kinds={"sentencepiece"},
)
def tokenizer(project: Project, context: dg.AssetExecutionContext) -> Build:
    """SentencePiece BPE from a language-balanced sample of train. Frozen until its settings change or you retrain."""
    retrain = context.op_execution_context.op_config["retrain"]
    build = partial(make_tokenizer, retrain=retrain)
    return materialize(project, "tokenizer", build, still_current=lambda manifest: not retrain)


@certified_asset(
    "tokens",
    partitions=lambda project: project.settings.shards.names,
    config_schema={"compact": dg.Field(bool, False, description="Lay all articles out anew, without tails.")},
    kinds={"numpy"},
)
def tokenized_shards(project: Project, context: dg.AssetExecutionContext) -> Build:
    """One partition for each shard of tokens. The last of train holds the tails too."""
    names = list(context.partition_keys)
    compact = context.op_execution_context.op_config["compact"]
    write = partial(write_shards, wanted=names, compact=compact)
    build = materialize(
        project, "tokenized_shards", write, still_current=lambda last: not compact and has_shards(project, last, names)
    )
    for name in names:
        record = build.manifest.facts["_shards"][name]
        facts = {
            "written": build.rebuilt and name in build.manifest.facts["_written"],
            "articles": record["docs"],
            "tokens": record["tokens"],
            "languages": [{"lang": lang, "tokens": tokens} for lang, tokens in record["langs"].items()],
            "sha256": record["sha256"],
            "tails": [
                {"shard": tail, "articles": each["docs"], "tokens": each["tokens"]}
                for tail, each in build.manifest.facts["_shards"].items()
                if tail != name == partition_of(project, tail)
            ],
        }
        context.add_asset_metadata(as_metadata(facts), partition_key=name)
    return build


@certified_asset(
    "tokens",
    checks={
        "complete_set": "Every shard of the present layout is built from the present data.",
        "tokenizer_coverage": "The tokenizer has pieces for every language. For one that you brought, it only warns.",
        "sha256": "Every shard reads back as it was written.",
        "language_mix": "The shards hold each language's articles, in the right splits.",
        "token_zlib_ratio": "In each language and split, at most 1% of the tokens are in long repetitive articles.",
        "token_length_gap": "In each language and split, the mean length is not far above the median.",
    },
    kinds={"json"},
)
def shard_index(project: Project, context: dg.AssetExecutionContext) -> Build:
    """data/shards/shards_index.json, the only list that training reads. New shards appear only once its checks pass."""
    build = materialize(project, "shard_index", index_shards)
    if build.rebuilt and not build.manifest.failures:
        tidy(store_of(project))
    return build
