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
    # The rest are no sign of a fault.
    empty = 32
    excluded = 33
    repeated_link = 40
    exact_duplicate = 41
    near_duplicate = 42
    leak = 50
    benchmark_text = 51

    @property
    def bit(self) -> int:
        """A suspect's place in the mask of all that was found in an article."""
        return 1 << self.value


SUSPECTS = tuple(reason for reason in Reason if Reason.kept < reason < Reason.empty)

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
    Reason.empty: "has no text",
    Reason.excluded: "left out by [[exclude]] in zxell.toml",
    Reason.repeated_link: "an earlier article has the same link",
    Reason.exact_duplicate: "an earlier article has the same text",
    Reason.near_duplicate: "an earlier article has nearly the same text",
    Reason.leak: "due for val or test, but mostly contained in a train article",
    Reason.benchmark_text: "holds text from a file in split.benchmarks",
}
