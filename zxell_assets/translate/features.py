"""What the proxy may know of a translation: its own text, and no more of its source than the length."""

import re
import zlib
from typing import NamedTuple

from zxell_assets.project.language_tags import UNKNOWN
from zxell_assets.translate.chunking import paragraphs, sentences
from zxell_assets.translate.sentence_language import Identifier

# A letter of an unspaced script stands for a word.
WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_ENDS_SENTENCE = re.compile(r"[.!?:。！？…]\W*$")
_SHORT_SENTENCE = 30


class Features(NamedTuple):
    """Those from `untranslated` on are shares, of characters or of words."""

    source_bytes: float
    length_ratio: float
    paragraph_length: float
    sentence_length: float
    word_length: float
    zlib_ratio: float
    ends_whole: float
    untranslated: float
    other_language: float
    short_sentences: float
    unfinished_sentences: float
    repeated_sentences: float
    repeated_phrases: float
    repeated_neighbours: float
    capitalised: float
    digits: float
    punctuation: float
    quotation_marks: float


def features_of(text: str, source_bytes: int, source_lang: str, target_lang: str, identify: Identifier) -> Features:
    own, words, data = sentences(text, target_lang), WORD.findall(text), text.encode()
    size, count = max(1, sum(map(len, own))), max(1, len(words))
    telling = [sentence for sentence in own if len(sentence.encode()) >= _SHORT_SENTENCE]
    langs = list(zip(map(len, telling), identify(telling), strict=True))
    lowered = [word.lower() for word in words]
    phrases = list(zip(lowered, lowered[1:], lowered[2:], lowered[3:], strict=False))
    letters = sum(map(len, words))
    return Features(
        source_bytes=source_bytes,
        length_ratio=len(data) / max(1, source_bytes),
        paragraph_length=size / max(1, len(paragraphs(text))),
        sentence_length=size / max(1, len(own)),
        word_length=letters / count,
        zlib_ratio=len(zlib.compress(data[:8000], 1)) / max(1, len(data[:8000])),
        ends_whole=bool(_ENDS_SENTENCE.search(text[-8:])),
        untranslated=sum(length for length, lang in langs if lang == source_lang) / size,
        other_language=sum(length for length, lang in langs if lang not in (source_lang, target_lang, UNKNOWN)) / size,
        short_sentences=(sum(map(len, own)) - sum(map(len, telling))) / size,
        unfinished_sentences=sum(len(each) for each in own if not _ENDS_SENTENCE.search(each[-8:])) / size,
        repeated_sentences=(sum(map(len, own)) - sum(map(len, set(own)))) / size,
        repeated_phrases=(len(phrases) - len(set(phrases))) / count,
        repeated_neighbours=sum(len(word) > 3 and word in rest for word, *rest in phrases) / count,
        capitalised=sum(word[0].isupper() for word in words) / count,
        digits=sum(map(str.isdigit, words)) / count,
        punctuation=(len("".join(text.split())) - letters) / size,
        quotation_marks=sum(map(text.count, '"“”„«»')) / size,
    )
