"""Jobs. Each covers every shard in one run."""

from functools import partial

import dagster as dg

ABLATION_GROUP = "ablations"
OUR_TAG = "zxell"
# Not all assets: these definitions may be merged with a user's own.
_OURS = dg.AssetSelection.tag(OUR_TAG, "")
# A job takes one kind of partition, and those of the ablations are not shards.
_ABLATIONS = _OURS & dg.AssetSelection.groups(ABLATION_GROUP)
# A process for each step would cost seconds. Stages spread their own work over the cores.
EXECUTOR = dg.in_process_executor
_job = partial(dg.define_asset_job, executor_def=EXECUTOR)

everything = _job("everything", _OURS - _ABLATIONS, description="From the sources to a model.")
ablate = _job("ablate", _ABLATIONS, description="Train each arm on the shards, and compare them.")
update_shards = _job(
    "update_shards",
    dg.AssetSelection.assets("shard_index").upstream(),
    description="Read what is new, check it, and rebuild the shards that it makes stale. Trains nothing.",
)
JOBS = (everything, update_shards)


def shard_range(first: str, last: str) -> dict[str, str]:
    return {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
