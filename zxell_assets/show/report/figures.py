"""The figures that the closing summary and the report share."""

from typing import Any

from zxell_assets.store.articles import LEDGERS
from zxell_assets.store.certificates import Chain
from zxell_assets.store.reasons import meaning_of
from zxell_model.shard_format import SPLITS

type Row = dict[str, Any]


def funnel(chain: Chain) -> list[Row]:
    """From the rows that were read to the articles that are left."""
    if "raw_articles" not in chain:
        return []
    raw = chain["raw_articles"].facts
    rows = [{"step": "read", "articles": raw["articles"], "meaning": f"{raw['text_megabytes']:,} MB of text"}]
    for asset in ("cleaned_articles", "unique_articles", "split_boundaries"):
        for row in chain[asset].facts["set_aside"] if asset in chain else ():
            rows.append({"step": row["reason"], "articles": -row["articles"], "meaning": meaning_of(row["reason"])})
    left = sum(row["articles"] for row in rows)
    if splits := chain.get("split_boundaries"):
        meaning = ", ".join(f"{splits.facts[f'{split}_articles']:,} {split}" for split in SPLITS)
        return [*rows, {"step": "kept", "articles": left, "meaning": meaning}]
    return [*rows, {"step": "left", "articles": left, "meaning": "before the later stages"}]


def tokens_by_language(chain: Chain) -> list[Row]:
    rows: dict[str, Row] = {}
    for group in chain["shard_index"].facts["languages"] if "shard_index" in chain else ():
        row = rows.setdefault(group["lang"], {"lang": group["lang"], **dict.fromkeys(SPLITS, 0)})
        row[group["split"]] = group["tokens"]
    total = max(1, sum(row["train"] for row in rows.values()))
    ranked = sorted(rows.values(), key=lambda row: -row["train"])
    return [{**row, "share of train": f"{row['train'] / total:.1%}"} for row in ranked]


def bytes_by_source(chain: Chain) -> list[Row]:
    """The byte account, as far as the articles have come."""
    latest = next((chain[asset].facts for asset in LEDGERS if asset in chain), {})
    entries = latest.get("bytes", [])
    read = {entry["source"]: entry["bytes"] for entry in entries if entry["change"] == "read"}
    signs = {"added": "+ ", "removed": "- "}
    return [
        {
            "source": entry["source"] if not place or entries[place - 1]["source"] != entry["source"] else "",
            "what": signs.get(entry["change"], "") + (entry["reason"] or entry["change"]),
            "bytes": entry["bytes"],
            "share": f"{entry['bytes'] / read[entry['source']]:.2%}" if entry["source"] in read else "",
        }
        for place, entry in enumerate(entries)
    ]


def kinds_of_sources(chain: Chain) -> list[Row]:
    rows = chain["raw_articles"].facts.get("kinds", []) if "raw_articles" in chain else []
    return [
        {"source": row["source"], "articles": row["articles"], "kind": row["kind"] + ", inferred" * row["inferred"]}
        for row in rows
    ]
