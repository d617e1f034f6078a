import random
import time
import unicodedata

import pytest

NODE = '{"type"=>"text", "content"=>"a"}'
FRAGMENTS = [
    *"<>&{}[]\"'\\,=;: \n\x00\x85éÃ\u0301😀",
    *["<p", "<a x=", "</b>", "<script>", "</script>", "<!--", "-->", "<![CDATA[", "&#", "&amp;", "&#xD800;", "&#0;"],
    *['{"type"=>', '"text"', '"html"', '"content"=>', '"tag"=>', "{a: ", "nil", "\\u", "\\uD83D", "\\x8", "\\u{", NODE],
]


def test_any_mixture_of_syntax_gives_tidy_text(clean_all):
    rng = random.Random(4)
    raws = ["".join(rng.choices(FRAGMENTS, k=rng.randrange(30))) for _ in range(10_000)]
    for text, _ in clean_all(raws):
        assert unicodedata.is_normalized("NFC", text)
        assert text == text.strip(" \n")
        assert not any(untidy in text for untidy in ("  ", " \n", "\n ", "\n\n", "\x00"))


def test_no_text_is_lost_from_prose_with_symbols(clean_all):
    rng = random.Random(5)
    words = ["a", "b", "p", "type", "text", "橋", "3", "<", ">", "<=", "=>", "&", "&&", "{", "}", "{x}", '"b"', "R&D;"]
    words += ["<3", "x<y", "<a@example.org>", "[1]", "a=1&copy=2", "it's", "\\n", "note:"]
    prose = [" ".join(rng.choices(words, k=rng.randint(1, 30))) + "." for _ in range(5_000)]
    assert clean_all(prose) == [(text, 0) for text in prose]


REPEATS = [
    *[("", unit) for unit in ["<", "<a ", "<a x='", "<a x=\"<a y='", "<script>", "<script>=", "<!--", "<?xml", "</a "]],
    *[("", unit) for unit in ["&", "&#1", "{", '{"a"=>', '{"a"=>[', '{"a"=>"', "{a: ", '{"a"=>1} ', '{"a"=>#<']],
    *[("", NODE), ("", NODE + " x "), ("a", "\u0301\u0323"), ("<a", " b"), ("<a x='' ", "="), ("<script>", " \n")],
    *[(NODE, "]"), (NODE, " ,"), ('{"a"=>', "1"), ('{"a"=>', '"b"=>1,'), (NODE[:-3], '\\"'), (NODE[:-3], "\\u{1")],
    *[("", '{"type"=>"html", "tag"=>"p", "content"=>['), ('{"a"=>1,', '"_1x1_1'), ("<script>", "a\n"), ("<a", "-a")],
]


@pytest.mark.parametrize(("head", "unit"), REPEATS)
def test_work_grows_linearly(clean, head, unit):
    def cost(size):
        raw = head + unit * (size // len(unit))
        started = time.thread_time()
        clean({"lang": "ja", "title": raw, "content": raw})
        return time.thread_time() - started

    # Sixteen times the text: quadratic work would cost 256 times as much.
    small = min(cost(4_000) for _ in range(3))
    assert any(cost(64_000) < 50 * small for _ in range(3))
