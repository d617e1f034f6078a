import math
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zxell_assets.project.translate_settings import TranslateSettings
from zxell_assets.translate.chunking import sentences
from zxell_assets.translate.documents import translate_documents
from zxell_assets.translate.translator import Capacity, Reply


class Shouter:
    """Translates into upper case. A token is a word, or four letters of a long one."""

    def __init__(self, reply=lambda text: Reply(text.upper()), packs=True, context=5, source_tokens=10_000):
        self.capacity, self.reply, self.requests = Capacity(source_tokens, context, packs, 0), reply, []

    def token_starts(self, text):
        return [token.start() for token in re.finditer(r"\S{1,4}", text)]

    def translate(self, requests):
        self.requests += requests
        return [self.reply(request.text) for request in requests]


def translate(translator, text, **chosen):
    return translate_documents(translator, TranslateSettings(**chosen), [text])[0]


def prose(count):
    """Sentences of four tokens."""
    return " ".join(f"Cat {number} sat up." for number in range(count))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from(
            ["Dogs", "bark", "x" * 45, ".", "?", '"', "“", ",", " ", " ", "  ", "\n", "\r\n", "\n\n", "\t", "7"]
        )
    ),
    st.booleans(),
    st.sampled_from([8, 20, 500]),
)
def test_every_word_and_every_paragraph_break_comes_through(pieces, packs, budget):
    text, translator = "".join(pieces), Shouter(packs=packs, source_tokens=budget)
    result = translate(translator, text)
    if not text.strip():
        assert result.reason == "empty_source"
        return
    assert result.text.replace(" ", "") == text.upper().replace(" ", "")
    assert re.findall(r"\s*[\r\n]\s*", result.text) == re.findall(r"\s*[\r\n]\s*", text)
    assert all(len(translator.token_starts(request.text)) <= budget for request in translator.requests)


@pytest.mark.parametrize(
    ("count", "bucket", "sizes"),
    [(5, "short", [20]), (6, "medium", [16, 8]), (11, "long", [12, 12, 12, 8]), (21, "overflow", [8] * 10 + [4])],
)
def test_each_bucket_packs_sentences_greedily_within_its_own_budgets(count, bucket, sizes):
    translator, targets = Shouter(), {"short": 99, "medium": 20, "long": 99, "overflow": 12}
    budgets = {"source_budgets": (20, 18, 12, 8), "target_budgets": tuple(targets.values())}
    result = translate(translator, prose(count), bucket_limits=(20, 40, 80), alpha=1.3, beta=2, **budgets)
    assert (result.bucket, result.text) == (bucket, prose(count).upper())
    assert [len(request.text.split()) for request in translator.requests] == sizes
    assert [each.limit for each in translator.requests] == [min(targets[bucket], math.ceil(1.3 * n + 2)) for n in sizes]


def test_a_model_of_single_sentences_gets_one_at_a_time_even_from_a_quotation():
    translator = Shouter(packs=False, context=0)
    translate(translator, 'Mr. Li said: "Go home. Stay there." "Why?" They left.\n* * *\nhttps://example.org/a')
    asked = ['Mr. Li said: "Go home.', 'Stay there."', '"Why?"', "They left."]
    assert [(request.text, request.context) for request in translator.requests] == [(text, "") for text in asked]


def test_japanese_is_split_without_spaces_and_its_translation_gets_them():
    assert sentences("雨が降った。風も吹いた。", "ja") == ["雨が降った。", "風も吹いた。"]
    translator = Shouter(lambda text: Reply("It rained."), packs=False)
    assert translate(translator, "雨が降った。風も吹いた。", source_lang="ja").text == "It rained. It rained."


FAULTS = {
    "hit_limit": lambda text: Reply(text.upper(), "hit_limit"),
    "empty": lambda text: Reply(" "),
    "loops": lambda text: Reply(text.upper() + " und so weiter" * 9),
    "too_short": lambda text: Reply("Ja."),
    "paragraphs": lambda text: Reply("Here is the translation:\n" + text.upper()),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_chunk_is_tried_again_smaller(fault):
    translator = Shouter(lambda text: FAULTS[fault](text) if len(text) > 150 else Reply(text.upper()))
    result = translate(translator, prose(30))
    assert (result.text, result.retries, result.chunks) == (prose(30).upper(), 3, 4)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_stays_rejects_the_whole_document(fault):
    translator = Shouter(lambda text: FAULTS[fault](text) if "Cat 70 " in text else Reply(text.upper()))
    result = translate(translator, prose(100))
    assert (result.text, result.reason) == (None, fault)


def test_a_source_that_repeats_itself_is_no_loop():
    text = "The crowd sang " + "hold on, " * 8 + "and went home."
    assert translate(Shouter(), text).text == text.upper()
