import html
import random
import re

import pytest

from zxell_assets.demo.dumps import as_ruby_dump
from zxell_assets.store.repairs import Repair

IMAGE = (
    '{"type"=>"image", "caption"=>"A quay", "_4x3_80"=>{"w"=>80, "h"=>6.0e1, "fileurl"=>"https://example.org/}.jpg"}}'
)


def text(content):
    return f'{{"type"=>"text", "content"=>"{content}"}}'


def element(tag, *children):
    return f'{{"type"=>"html", "tag"=>"{tag}", "attribs"=>{{}}, "content"=>[{", ".join(children)}]}}'


PAGE = ", ".join(
    [IMAGE, element("p", text("Tides "), element("b", text("turn")), text(".")), element("p", text("Go."))]
)
SPELLINGS = {
    "arrows": PAGE,
    "spaced arrows": PAGE.replace("=>", " => "),
    "symbols": re.sub(r'"(\w+)"=>', r":\1=>", PAGE),
    "labels": re.sub(r'"(\w+)"=>', r"\1: ", PAGE),
    "pretty": PAGE.replace(", ", ",\n  "),
    "array": f"[{PAGE}]",
    "keyed": f'"_4x3_80"=>{{"w"=>80, "fileurl"=>"a"}}, {PAGE}, "_1x1_9"=>{{"w"=>9}}',
    "wrapped": f'{{"id"=>7, "at"=>2024-01-02 03:04:05 +0000, "by"=>#<User:0x1f>, "body"=>[{PAGE}]}}',
}


@pytest.mark.parametrize("dump", SPELLINGS.values(), ids=SPELLINGS)
def test_every_spelling_is_rescued_between_its_prose(clean, dump):
    assert clean(f"Head {dump} Tail => {{kept}}") == ("Head\nTides turn.\nGo.\nTail => {kept}", Repair.RESCUED_DUMP)


@pytest.mark.parametrize("spelling", ["arrows", "spaced arrows", "symbols", "array"])
def test_a_cut_anywhere_leaves_the_text_so_far_and_no_junk(clean_all, spelling):
    dump = SPELLINGS[spelling]
    texts = [text for text, _ in clean_all([f"Head {dump[:cut]}" for cut in range(4, len(dump) + 1)])]
    assert all("Head\nTides turn.\nGo.".startswith(text) for text in texts)
    assert texts == sorted(texts, key=len)
    assert {"Head", "Head\nTid", "Head\nTides turn.\nGo."} <= set(texts)


@pytest.mark.parametrize(
    ("escaped", "plain"),
    [
        (r"\"a\" \\n \#{b} \#$c", r'"a" \n #{b} #$c'),
        (r"a\nb\tc\ed", "a\nb cd"),
        (r"caf\u00E9 \u{1F600} \u{61 62} \uD83D\uDE00", "café 😀 ab 😀"),
        (r"caf\xC3\xA9 \346\251\213", "café 橋"),
        (r"a\xFF \u{110000} \uD800 \x{A4A2}", "a\ufffd \ufffd \ufffd \ufffd"),
        (r"a => b }] {\"type\"", 'a => b }] {"type"'),
    ],
)
def test_escapes_are_decoded(clean, escaped, plain):
    assert clean(element("p", text(escaped)))[0] == plain


def test_a_cut_inside_an_escape_leaves_no_trace(clean_all):
    body = r"a\u00E9\u{1F600}\xE6\xA9\x8B\\\"z"
    cuts = [text(body[:cut]).removesuffix('"}') for cut in range(1, len(body))]
    assert all('aé😀橋\\"z'.startswith(text) for text, _ in clean_all(cuts))


@pytest.mark.parametrize(
    ("dump", "rescued"),
    [
        (f"{text('One.')}, {text('Two.')}, {IMAGE}, {text('Three.')}", "One.\nTwo.\nThree."),
        (f"{text('See ')}, {element('a', text('this'))}, {text('.')}", "See this."),
        (element("ul", element("li", text("a")), element("li", text("b"), element("br"), text("c"))), "a\nb\nc"),
        (element("div", element("script", text("run()")), text("Shown")), "Shown"),
        ('{"content"=>[{"content"=>"Late keys", "type"=>"text"}], "tag"=>"p", "type"=>"html"}', "Late keys"),
        ('{"type"=>"html", "tag"=>"h2", "attribs"=>{"content"=>"no"}, "content"=>"Bare"}', "Bare"),
        (f'{{"type"=>"ad", "content"=>"slot-1", "sizes"=>["a", 1]}}, {text("News")}', "News"),
        (f"{text('One.')} Between. {text('Two.')}", "One.\nBetween.\nTwo."),
        (f'{text("One.")}, {{"type"=>"image", "fileurl"=>"https://exa\nA footer.', "One.\nA footer."),
        (text("Fish &amp; <i>chips</i>"), "Fish & chips"),
        (html.escape(PAGE), "Tides turn.\nGo."),
        (element("p", text("Deep")).join(['{"type"=>"html", "tag"=>"div", "content"=>[' * 5000, "]}" * 5000]), "Deep"),
    ],
    ids=range(12),
)
def test_the_shape_of_the_page_decides_the_lines(clean, dump, rescued):
    assert clean(dump)[0] == rescued


@pytest.mark.parametrize(
    "kept",
    [
        'In Ruby, {"name"=>"Pi", "digits"=>[3, 1, 4], "type"=>"constant"} is a hash.',
        'Pass {:type=>"text"} or {"type"=>"image"} to it.',
        'Send {type: "text", content: "Hello"} or {"type": "text", "content": "Hello"}.',
        'The set {a, b} => {"c"} ends with {',
        f'Unreadable {{"range"=>(1..), "body"=>[{PAGE}]}}',
        'An open {"key"=>"quote is never closed',
        f'{{"type"=>"story", "content"=>"Text in a schema that we do not know"}}, {IMAGE}',
        f'Broken {text("a")}, {{"w"=>?, {PAGE}',
    ],
)
def test_what_is_not_surely_a_page_stays(clean, kept):
    assert clean(kept) == (kept, 0)


def test_without_rescue_the_gate_sees_the_dump_as_it_came(clean):
    raw = f"Head {PAGE}, {text('<b>Fish</b> &amp; chips')}"
    assert clean(raw, rescue_dumps=False) == (raw, 0)


def test_random_prose_comes_back_whole(clean_all):
    rng = random.Random(3)
    words = ["tide", "橋", "é", '"', "\\", "\\n", "#{x}", "=>", "{", "}", "[", "],", "<", "&", "😀", "nil"]
    pages = [[" ".join(rng.choices(words, k=rng.randint(1, 40))) for _ in range(5)] for _ in range(200)]
    cleaned = clean_all([as_ruby_dump("Head", page, rng) for page in pages])
    assert cleaned == [("\n".join(["Head", *page]), Repair.RESCUED_DUMP) for page in pages]
