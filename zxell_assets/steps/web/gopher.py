"""Rae et al., Scaling Language Models (arXiv 2112.11446), appendix A.1.1 and table A1."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.steps.batch import Batch
from zxell_assets.steps.scan.words import repeated_runs
from zxell_assets.steps.step import Finding, step
from zxell_assets.steps.web.flowing import flowing_of

_FEWEST_WORDS, _MOST_WORDS = 50, 100_000
_SHORTEST_MEAN_WORD, _LONGEST_MEAN_WORD = 3, 10
_MOST_SYMBOLS_PER_WORD = 0.1
_MOST_BULLET_LINES, _MOST_ELLIPSIS_LINES = 0.9, 0.3
_FEWEST_WORDS_WITH_A_LETTER = 0.8
_STOP_WORDS, _FEWEST_STOP_WORDS = ("the", "be", "to", "of", "and", "that", "have", "with"), 2
_MOST_REPEATED_LINES, _MOST_IN_REPEATED_LINES = 0.3, 0.2
_MOST_IN_THE_TOP_RUN = {2: 0.20, 3: 0.18, 4: 0.16}
_MOST_IN_REPEATED_RUNS = {5: 0.15, 6: 0.14, 7: 0.13, 8: 0.12, 9: 0.11, 10: 0.10}


@step("web")
def quality(batch: Batch) -> Iterator[Finding]:
    """The paper's rules on the length of words and on stop words are for English, and are applied to it alone."""
    page = flowing_of(batch)
    words, lines = page.words, page.lines.texts
    is_word = np.asarray(pc.match_substring_regex(words.texts, r"[\pL\pN]"))
    count = np.maximum(words.total(is_word), 1)
    mean_length = words.total(pc.utf8_length(words.texts).to_numpy() * is_word) / count
    is_english = np.asarray(pc.equal(batch.articles["lang"], "en"))
    stop_words = pc.index_in(words.texts, pa.array(_STOP_WORDS, words.texts.type)).fill_null(-1).to_numpy()
    different_stop_words = sum(words.total(stop_words == number) > 0 for number in range(len(_STOP_WORDS)))
    hashes, *ellipses = (pc.count_substring(page.texts, symbol).to_numpy() for symbol in ("#", "...", "…"))
    is_bullet, trails_off = (
        pc.match_substring_regex(lines, r"^[-•‣◦●▪・]"),
        pc.match_substring_regex(lines, r"(\.\.\.|…)$"),
    )
    yield from page.findings(
        {
            "gopher_length": ((count < _FEWEST_WORDS) & ~page.has_listing) | (count > _MOST_WORDS),
            "gopher_word_length": is_english
            & ((mean_length < _SHORTEST_MEAN_WORD) | (mean_length > _LONGEST_MEAN_WORD)),
            "gopher_symbols": np.maximum(hashes, sum(ellipses)) > _MOST_SYMBOLS_PER_WORD * count,
            "gopher_lines": (page.share_of_lines(is_bullet) > _MOST_BULLET_LINES)
            | (page.share_of_lines(trails_off) > _MOST_ELLIPSIS_LINES),
            "gopher_letters": words.total(pc.match_substring_regex(words.texts, r"\pL"))
            < _FEWEST_WORDS_WITH_A_LETTER * np.where(words.is_unspaced, count, np.diff(words.offsets)),
            "gopher_stop_words": is_english & (different_stop_words < _FEWEST_STOP_WORDS) & ~page.has_listing,
        }
    )


@step("web")
def repetition(batch: Batch) -> Iterator[Finding]:
    """Its rules on paragraphs are those on lines here, since blank lines are gone."""
    page = flowing_of(batch)
    top, again = repeated_runs(page.words)
    fails = (page.share_of_lines(page.is_repeated_line) > _MOST_REPEATED_LINES) | (
        page.repeated_line_share > _MOST_IN_REPEATED_LINES
    )
    for characters, limits in ((top, _MOST_IN_THE_TOP_RUN), (again, _MOST_IN_REPEATED_RUNS)):
        for length, limit in limits.items():
            fails |= characters[:, length] > limit * page.characters
    yield from page.findings({"gopher_repetition": fails})
