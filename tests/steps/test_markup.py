import pytest

from zxell_assets.store.repairs import Repair


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("<P ALIGN=center>One<BR>two<br/>three</P>", "One\ntwo\nthree"),
        ("<h2>Head</h2><ul><li>a<li>b</ul>un<em>bro</em>ken", "Head\na\nb\nunbroken"),
        ("<table><tr><td>Goals</td><td>3</td></tr><tr><th>Cards<td>1</table>", "Goals 3\nCards 1"),
        ("""<a title="a > b" href='x'\n  download>link</a>""", "link"),
        ("<a href = /x>link</a>", "link"),
        ("<SCRIPT type=module>if (a<b) w('<p>')</SCRIPT >Text<style>a>b{}</style>", "Text"),
        ("Text<script>var a = {\n b: 1};\nrun(a);", "Text"),
        ("<!DOCTYPE html><html><head><title>Site</title></head><body>Text<!-- <p>no --></body>", "Text"),
        ("<![CDATA[<p>Text</p>]]>", "Text"),
        ("Word<o:p></o:p> <story-box>box</story-box> <x-ad slot='1'>", "Word box"),
        ("Left over</details>\n<b>Bold", "Left over\nBold"),
        ("<ruby>橋<rp>(</rp><rt>はし</rt><rp>)</rp></ruby>が開通", "橋が開通"),
        ('The end.<img class="wide" src="https://exa', "The end."),
        ("The end.<a href=", "The end."),
        ("<p>1 < 2 and <desk@example.org> and x<y</p>", "1 < 2 and <desk@example.org> and x<y"),
        ('Before <iframe src="x"> after', "Before after"),
    ],
)
def test_tags_go(clean, raw, text):
    assert clean(raw) == (text, Repair.MARKUP)


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("caf&eacute; &#8217; &#x1F600; &#146;", "café ’ 😀 ’"),
        ("a&nbsp;&nbsp; b&#10;&#10;c&shy;d e&#769;", "a b\ncd é"),
        ("&lt;b&gt;bold&lt;/b&gt; &amp;amp;", "<b>bold</b> &amp;"),
        ("fish &amp chips", "fish & chips"),
        ("&#xD800; &#99999999;", "\ufffd \ufffd"),
    ],
)
def test_entities_are_decoded_once(clean, raw, text):
    assert clean(raw) == (text, Repair.ENTITIES)


@pytest.mark.parametrize(
    "prose",
    [
        "If a<b and c>d, then x <y or z> 0, and p<0.05.",
        "If a<b and c=d or e>f, stop.",
        "I <3 it -> really <- a lot <<so much>>",
        "Use List<String>, Vec<U>, Map<K, V> or vector<int>, and press <Enter> or <Select>.",
        "Run convert <input> <output> at <time>.",
        "See <https://example.org/a?b=c> or <a.b@example.org>.",
        "<SOT: mayor> <NAVY SEALS> <AV商品の動向>",
        "The log ended with </s> and <unk>.",
        "The <script> element is to blame, experts said.",
        "Never use <script> when x = 1, experts said.",
        "An unclosed <!-- takes nothing with it.",
        "R&D; Q&A; AT&T, Tom & Jerry, &notice; ?a=1&amp=2&para=3&times=4 &#",
    ],
)
def test_prose_that_looks_like_markup_stays(clean, prose):
    assert clean(prose) == (prose, 0)
