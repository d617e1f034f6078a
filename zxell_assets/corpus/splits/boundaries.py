"""Which of a language's articles are held out: the newest, unless the boundaries are pinned."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np

from zxell_assets.project.settings import SplitSettings
from zxell_assets.store.articles import NO_DATE, Rows

if TYPE_CHECKING:  # `zxell trace` has no time to import numba.
    from zxell_assets.kernels.hashing import Hashes

TRAIN, VAL, TEST, REJECTED = 0, 1, 2, 255
FEW_DATES = "by date, then by hash: few dates"
_HELD_OUT_SHARE = 0.1
FEWEST_TO_SPLIT = round(2 / _HELD_OUT_SHARE)
# A feed in a time zone ahead of ours may be dated tomorrow.
_CLOCK_SLACK = timedelta(days=1)


@dataclass(frozen=True)
class Timeline:
    lang: str
    articles: int
    queue: Rows
    """The rows that may be held out, in the order in which they are."""
    method: str
    pinned: tuple[int, int] | None = None
    """The dates at which val and test start."""

    def hold_out(self, rejected: np.ndarray, dates: Rows, settings: SplitSettings) -> tuple[Rows, Rows]:
        """Val and test, with later articles moving up in place of those that were rejected."""
        queue = self.queue[~rejected[self.queue]]
        if self.pinned:
            tests, held = (int((dates[queue] >= start).sum()) for start in reversed(self.pinned))
        else:
            wanted = settings.val_articles + settings.test_articles
            remaining = self.articles - (len(self.queue) - len(queue))
            held = min(wanted, len(queue), int(remaining * _HELD_OUT_SHARE + 1e-9))
            held *= held >= 2
            tests = min(max(1, round(held * settings.test_articles / wanted)), max(0, held - 1))
        return queue[tests:held], queue[:tests]


def timeline_of(lang: str, rows: Rows, dates: Rows, hashes: Hashes, settings: SplitSettings) -> Timeline:
    by_hash = rows[np.argsort(hashes[rows] << np.uint64(32) | hashes[rows] >> np.uint64(32))]
    dated = by_hash[dates[by_hash] <= min(_microseconds(datetime.now(UTC) + _CLOCK_SLACK), NO_DATE - 1)]
    newest_first = dated[np.argsort(-dates[dated], kind="stable")]
    if pinned := settings.pinned.get(lang):
        starts = _microseconds(pinned.val_from), _microseconds(pinned.test_from)
        return Timeline(lang, len(rows), newest_first, "pinned dates", starts)
    if len(rows) < FEWEST_TO_SPLIT:
        return Timeline(lang, len(rows), rows[:0], "too small: trains only")
    if len(dated) < 2:
        return Timeline(lang, len(rows), by_hash, "by hash: no dates")
    if len(dated) < min(settings.val_articles + settings.test_articles, int(len(rows) * _HELD_OUT_SHARE)):
        undated = by_hash[~np.isin(by_hash, dated)]
        return Timeline(lang, len(rows), np.concatenate([newest_first, undated]), FEW_DATES)
    return Timeline(lang, len(rows), newest_first, "by date")


def _microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)
