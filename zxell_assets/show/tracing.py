"""An article's way from its source to its shard, or to its rejection, in the latest attempt."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.project.folder import Project
from zxell_assets.project.source_settings import KINDS
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.show.locating import ProjectShards
from zxell_assets.store.articles import LEDGERS, Articles
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.store.reasons import SUSPECTS, Reason, meaning_of
from zxell_assets.store.removed import removed_from
from zxell_assets.store.repairs import Repair
from zxell_model.errors import BadInput
from zxell_model.shard_format import SPLITS, TRANSLATED_SUFFIX

_MOST_COPIES = 3
_OLDER = "The shards are older than the articles"


class Trace(NamedTuple):
    facts: dict[str, Any]
    texts: dict[str, str]


class Tracer:
    def __init__(self, project: Project) -> None:
        self.project, self.chain, self.shards = project, latest_attempts(project), ProjectShards(project)
        if "raw_articles" not in self.chain:
            raise BadInput("No articles are stored, or they are damaged. Run: zxell run")
        self.articles = Articles(store_of(project), self.chain)
        manifest, split = self.shards.manifest, self.chain.get("split_boundaries")
        self.shards_are_current = bool(manifest and split and manifest.inputs["split_boundaries"] == split.content)

    def of_id(self, wanted: str) -> Trace:
        ids = self.articles.ids
        if (row := pc.index(ids, wanted).as_py()) >= 0:
            return self._of_row(row)
        if shared := ids.filter(pc.starts_with(ids, f"{wanted}~")).to_pylist():
            raise BadInput(f"Several rows have the id {excerpt(wanted)}. Trace one of: {listed(shared)}")
        raise BadInput(
            f"No article has the id {excerpt(wanted)}. Unreadable rows are in the view bad_rows. "
            "For a place in a shard: zxell trace SHARD OFFSET"
        )

    def of_place(self, shard: str, offset: int) -> list[Trace]:
        name, *others = self.shards.named(shard)
        if others:
            raise BadInput(f"Name one shard, such as {name}.")
        pick = self.shards.article_at(name, offset)
        place = {"shard": name, "offset": pick.offset, "tokens": len(pick.tokens)}
        hashes = np.array(self.shards.hashes_of(pick.tokens), np.uint64)
        if pick.lang.endswith(TRANSLATED_SUFFIX) and (translation := self._translation(hashes)):
            return [Trace(translation.facts | place, translation.texts)]
        if not (rows := self._rows_with(hashes)):
            note = self._former_articles(hashes) if len(hashes) else "No stored article has these tokens: zxell verify"
            return [Trace({**place, "note": note}, {"In the shard": self.shards.folder.decode(pick.tokens)})]
        if len(rows) > 1:
            place["note"] = f"{len(rows):,} articles give these tokens, and the shard does not tell which it was."
        return [self._of_row(row, place) for row in rows[:_MOST_COPIES]]

    def _rows_with(self, hashes: np.ndarray) -> list[int]:
        if "cleaned_articles" not in self.chain:
            return []
        found = np.isin(self.articles["text_hash"], hashes)
        if self.shards_are_current:
            found &= self.articles["reason"] == Reason.kept
        rows: list[int] = np.flatnonzero(found).tolist()
        return rows

    def _translation(self, hashes: np.ndarray) -> Trace | None:
        if not (filtered := self.chain.get("filtered_translations")):
            return None
        store, parts = store_of(self.project), filtered.files["text"]
        grades = store.read_table(filtered.files["grades"][0], ["text_hash", "score"])
        for row in np.flatnonzero(np.isin(grades["text_hash"].to_numpy(), hashes)).tolist():
            firsts = np.cumsum([0, *(part.rows for part in parts)])
            part = int(np.searchsorted(firsts, row, side="right")) - 1
            [document] = store.read_table(parts[part]).slice(row - firsts[part], 1).to_pylist()
            facts = {"id": document["id"], "lang": filtered.facts["label"], "outcome": "translated and kept"}
            facts |= {"score": score} if (score := grades["score"][row].as_py()) is not None else {}
            return Trace(facts, {"Before translation": document["source"], "After translation": document["text"]})
        return None

    def _former_articles(self, hashes: np.ndarray) -> str:
        store, note = store_of(self.project), f"{_OLDER}, and no cleaned article has this text now."
        last = read_manifest(store, "cleaned_articles", last_passed=True)
        if last is None or not all(store.intact(last.files[role][0]) for role in ("ledger", "raw_ledger")):
            return note
        found = np.isin(store.read_table(last.files["ledger"][0], ["text_hash"])["text_hash"].to_numpy(), hashes)
        rows = store.read_table(last.files["raw_ledger"][0], ["id", "source"]).filter(pa.array(found)).to_pylist()
        names = [f"{row['id']} of {row['source']}" for row in rows[:_MOST_COPIES]]
        return f"{note} When the gate last passed, it was that of {', '.join(names)}." if rows else note

    def _of_row(self, row: int, place: dict[str, Any] | None = None) -> Trace:
        raw = self.articles.raw(row)
        facts = {name: raw[name] for name in ("id", "source", "source_row", "channel", "lang", "pub_date", "url")}
        facts |= {"path": raw["path"]} if raw.get("path") not in (None, raw["source"]) else {}
        facts["kind"] = KINDS[self.articles.kinds[row]]
        texts = {f"Before cleaning: {name}": raw[name] for name in ("title", "description", "content") if raw[name]}
        if "cleaned_articles" not in self.chain:
            return Trace(facts | {"outcome": "not cleaned yet. Run: zxell run"}, texts)
        facts |= dict(self._findings(row))
        text = self.articles.texts([row])[0]
        removed = list(removed_from(self.articles, self.chain["cleaned_articles"].files, row))
        facts["bytes"] = _account(len((raw["content"] or "").encode()), removed, len(text.encode()))
        texts["Junk found"] = self.articles.column("junk")[row].as_py() if facts["detected"] else None
        for reason in dict.fromkeys(span["reason"] for span in removed):
            spans = (span["text"] for span in removed if span["reason"] == reason)
            texts[f"Removed: {reason}"] = "\n".join(filter(None, spans))
        texts["After cleaning"] = text
        is_kept = "reason" not in facts
        if place is None and text and (is_kept or not self.shards_are_current):
            try:
                found = self.shards.place_of(text, self._cell("text_hash", row), facts.get("split"))
            except BadInput as unreadable:
                facts["shards"] = str(unreadable)
            else:
                place = found._asdict() if found else None
        facts |= place or {}
        if self.shards.manifest and not self.shards_are_current:
            facts.setdefault("shards", f"{_OLDER}, and {'hold' if place else 'do not hold'} this text.")
        elif is_kept and not place:
            facts.setdefault("shards", "Its shard is not built. Run: zxell run")
        return Trace(
            {name: fact for name, fact in facts.items() if fact not in (None, "")},
            {name: text for name, text in texts.items() if text},
        )

    def _findings(self, row: int) -> Iterator[tuple[str, object]]:
        yield "repairs", ", ".join(str(repair.name).lower() for repair in Repair(self._cell("repairs", row)))
        for name, column in (("detected", "suspect"), ("cut_out", "cut")):
            mask = self._cell(column, row)
            yield name, ", ".join(reason.name for reason in SUSPECTS if mask & reason.bit)
        last = next(self.chain[asset] for asset in LEDGERS if asset in self.chain)
        if self.articles.has("overruled") and self._cell("overruled", row):
            yield "overruled", "a rule would have taken some or all of it, but for [[keep]] in zxell.toml"
        if (reason := self.articles.reason_names[self._cell("reason", row)]) != Reason.kept.name:
            yield "outcome", f"rejected: {meaning_of(reason)}"
            yield "reason", reason
            if "unique_articles" in self.chain and (original := self._cell("original", row)) >= 0:
                yield "original", self.articles.ids[original].as_py()
        elif last.asset == "split_boundaries":
            yield "outcome", "kept"
            yield "split", SPLITS[self._cell("split", row)]
        else:
            yield "outcome", f"kept as far as {last.asset}"
        if last.failures:
            yield "blocked", f"{last.asset}: {last.failures[0].headline}"

    def _cell(self, column: str, row: int) -> int:
        return int(self.articles.column(column)[row].as_py())


def _account(read: int, removed: list[dict[str, Any]], left: int) -> str:
    changes: Counter[str] = Counter()
    for entry in removed:
        changes[entry["reason"]] -= entry["bytes"]
    # The line breaks that went with boilerplate.
    changes["whitespace"] += left - read - changes.total()
    steps = (f"{size:+,} {reason}" for reason, size in changes.items() if size)
    return ", ".join([f"{read:,} read", *steps, f"{left:,} left"])
