"""Jobs. Each covers every shard in one run."""

import dagster as dg

everything = dg.define_asset_job("everything", dg.AssetSelection.all(), description="From the sources to a model.")
update_shards = dg.define_asset_job(
    "update_shards",
    dg.AssetSelection.assets("shard_index").upstream(),
    description="Read what is new, check it, and rebuild the shards that it makes stale. Trains nothing.",
)
JOBS = (everything, update_shards)


def shard_range(first: str, last: str) -> dict[str, str]:
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
