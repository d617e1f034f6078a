"""Why an article does not reach a shard. The numbers are stored, so they never change."""

from enum import IntEnum


class Reason(IntEnum):
    kept = 0
    # Suspects, from the most telling to the least. An article's reason is the first that applies.
    structure_dump = 1
    machine_text = 2
    encoded_blob = 3
    markup_residue = 4
    mojibake = 5
    repeated_text = 6
    low_zlib_ratio = 7
    notice_page = 8
    placeholder_page = 9
    wrong_language = 10
    not_prose = 11
    cut_off = 12
    drift = 13
    stray = 14
    # The rest are no sign of a fault.
    empty = 32
    excluded = 33
    generated_code = 34
    only_a_number = 35
    repeated_link = 40
    exact_duplicate = 41
    near_duplicate = 42
    collection = 43
    leak = 50
    benchmark_text = 51

    @property
    def bit(self) -> int:
        """A suspect's place in the mask of all that was found in an article."""
        return 1 << self.value


SUSPECTS = tuple(reason for reason in Reason if Reason.kept < reason < Reason.empty)

COPIES = (Reason.repeated_link, Reason.near_duplicate, Reason.collection)
"""Those that `[[keep]]` can overrule. Of an exact copy, no text is lost."""

MEANINGS = {
    Reason.structure_dump: "a printed data structure with `=>` between keys and values",
    Reason.machine_text: "serialised data, script, style or logs",
    Reason.encoded_blob: "Base64, hexadecimal or other encoded data",
    Reason.markup_residue: "tags or escapes left in the text",
    Reason.mojibake: "text decoded in the wrong encoding",
    Reason.repeated_text: "the same words over and over",
    Reason.low_zlib_ratio: "compresses far better than prose does",
    Reason.notice_page: "an error, consent or paywall notice",
    Reason.placeholder_page: "a page that stands in place of the headline's article",
    Reason.wrong_language: "not in the language of its label",
    Reason.not_prose: "words without sentences, or no language at all",
    Reason.cut_off: "ends mid-sentence at a column's limit",
    Reason.drift: "in a stretch of its channel that departs from the channel's past or its peers",
    Reason.stray: "its words are not those of the other articles in its language",
    Reason.empty: "has no text",
    Reason.generated_code: "a minified file, or one that says that a program wrote it",
    Reason.excluded: "left out by [[exclude]] in zxell.toml",
    Reason.repeated_link: "an earlier or fuller article has the same link",
    Reason.exact_duplicate: "an earlier article has the same text",
    Reason.near_duplicate: "an earlier or fuller article has nearly the same text",
    Reason.collection: "made of many articles that are also there by themselves",
    Reason.only_a_number: "nothing but a number, as in a table's row of totals",
    Reason.leak: "due for val or test, but most of it stands in train",
    Reason.benchmark_text: "holds text from a file in split.benchmarks",
}


FIRST_OWN_REASON = 64
"""The reasons of a project's own steps are numbered from here, in the order in which its certificate lists them."""

BOILERPLATE = "boilerplate"
REPAIR_MEANINGS = {
    "whitespace": "runs of whitespace and invisible characters; counted, not listed",
    "tags": "HTML tags; counted, not listed",
    "spelling": "entities and accents written as the characters that they stand for; counted, not listed",
    "hidden_text": "scripts, styles and whatever else a page does not show",
    "page_tree": "a collector's page tree, in place of which stands the text that was rescued from it",
    "heading": "titles and descriptions put in front of the body",
    "personal_data": "e-mail addresses and phone numbers, replaced by masks",
}
"""Edits that are no judgement on the text. They never count towards the gate."""


QUALITY_MEANINGS = {
    "blocked_host": "from a host in clean.blocked_hosts",
    "c4_policy_line": "a line about cookies, terms of use or JavaScript (C4)",
    "c4_braces": "has a brace outside preformatted text (C4)",
    "c4_sentences": "has fewer than three sentences (C4)",
    "gopher_repetition": "repeats its lines or phrases (Gopher)",
    "gopher_length": "has under 50 or over 100,000 words (Gopher)",
    "gopher_word_length": "its words average under 3 or over 10 letters (Gopher)",
    "gopher_symbols": "has a # or an ellipsis for every ten words (Gopher)",
    "gopher_lines": "its lines are bullets, or trail off (Gopher)",
    "gopher_letters": "over a fifth of its words have no letter (Gopher)",
    "gopher_stop_words": "lacks the commonest English words (Gopher)",
    "fineweb_line_ends": "hardly a line ends a sentence (FineWeb)",
    "fineweb_short_lines": "two thirds of its lines are short (FineWeb)",
    "fineweb_repeated_lines": "a tenth of it is repeated lines (FineWeb)",
    "low_score": "scores under filter.threshold",
}
"""They are numbered as a project's own reasons are, and count towards no share of junk."""


def meaning_of(reason: str) -> str:
    known = {each.name: meaning for each, meaning in MEANINGS.items()} | REPAIR_MEANINGS | QUALITY_MEANINGS
    known[BOILERPLATE] = "a line that recurs in many articles of its channel"
    return known.get(reason, "found by a step of this project's own")
