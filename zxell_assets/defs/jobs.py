"""Jobs. Each covers every shard in one run."""

import dagster as dg

ABLATION_GROUP = "ablations"
# A job takes one kind of partition, and those of the ablations are not shards.
_ABLATIONS = dg.AssetSelection.groups(ABLATION_GROUP)

everything = dg.define_asset_job(
    "everything", dg.AssetSelection.all() - _ABLATIONS, description="From the sources to a model."
)
ablate = dg.define_asset_job("ablate", _ABLATIONS, description="Train each arm on the shards, and compare them.")
update_shards = dg.define_asset_job(
    "update_shards",
    dg.AssetSelection.assets("shard_index").upstream(),
    description="Read what is new, check it, and rebuild the shards that it makes stale. Trains nothing.",
)
JOBS = (everything, update_shards)


def shard_range(first: str, last: str) -> dict[str, str]:
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
