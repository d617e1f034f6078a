"""Notices that their headlines give away: one body stands under many, or has nothing to do with its own."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import Hashes, combine, hash_texts
from zxell_assets.steps.scan.notice_phrases import NOTICE_WORD, weigh
from zxell_assets.steps.scan.signals import Signals
from zxell_assets.store.articles import Selection

_FEWEST_HEADLINES = 5
_LONGEST = 3000
# A brief that is longer than this may well get by without a word of its headline.
_LONGEST_OFF_TOPIC = 1000
_FEWEST_TOPICS = 3
# One "please" or "error" is as likely in a teaser, which need not repeat its headline either.
_LEAST_WEIGHT = 2
# The stem of a word, or two Han or katakana letters.
_TOPIC = re.compile(r"[\u30a1-\u30fc\u4e00-\u9fff]{2}|\b[^\W\d_\u2e80-\u9fff]{5}")


def off_topic_notices(articles: pa.Table, signals: Signals) -> Selection:
    found = (signals["notice_words"] > 0) & (signals["size"] <= _LONGEST_OFF_TOPIC)
    rows = np.flatnonzero(found)
    titles, bodies = (
        pc.utf8_lower(articles[name].take(rows).fill_null("")).to_pylist() for name in ("title", "content")
    )
    for row, title, body in zip(rows, titles, bodies, strict=True):
        topics = _TOPIC.findall(title)
        is_unrelated = len(topics) >= _FEWEST_TOPICS and not any(topic in body for topic in topics)
        found[row] = is_unrelated and weigh(NOTICE_WORD.findall(body.encode())) >= _LEAST_WEIGHT
    return found


def notice_hashes(articles: pa.Table, signals: Signals) -> Hashes:
    """Of channel and body, without reference numbers and times. Zero unless the text uses a notice's words.

    Without that condition, a story that a channel ran under many headlines would lose every copy.
    """
    candidates = (signals["notice_words"] > 0) & (signals["size"] <= _LONGEST)
    bodies = pc.replace_substring_regex(articles["content"].filter(candidates), r"[0-9A-Za-z]*[0-9][0-9A-Za-z]*", "")
    hashes, own = np.zeros(len(articles), np.uint64), hash_texts(bodies)
    hashes[candidates] = combine(own, hash_texts(articles["channel"].filter(candidates))) * (own != 0)
    return hashes


def find_placeholders(notices: Hashes, headlines: Hashes) -> Selection:
    candidates = notices != 0
    _, firsts = np.unique(combine(notices[candidates], headlines[candidates]), return_index=True)
    values, counts = np.unique(notices[candidates][firsts], return_counts=True)
    return np.isin(notices, values[counts >= _FEWEST_HEADLINES])
