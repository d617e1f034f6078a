import base64
import json
import random

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.junk import known
from benchmarks.junk.material import Material
from tests.projects import news
from zxell_assets.demo.dumps import as_ruby_dump
from zxell_assets.project.settings import CleanSettings
from zxell_assets.steps.articles import BODY_ONLY, as_articles, clean_batch, repaired
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.detectors import DETECTORS
from zxell_assets.steps.runner import Runner
from zxell_assets.store.reasons import Reason

TEXTS = {lang: [row["content"] for row in news() if row["lang"] == lang] for lang in ("en", "de", "fr", "ja")}
STORY = TEXTS["en"][0]
TEAMS = [start + end for start in ("North", "East", "High", "Oak") for end in ("port", "vale", "field")]


def screened(text, lang="en"):
    batch = repaired(as_articles(pa.array([text]), lang), BODY_ONLY)
    cleaned, runner = batch.texts[0].as_py(), Runner(batch)
    runner.screen(DETECTORS)
    return cleaned, runner


def league_table():
    rng = random.Random(1)
    rows = [f"{n}. {team} 22 {' '.join(str(rng.randrange(40)) for _ in range(6))}" for n, team in enumerate(TEAMS, 1)]
    return "\n".join(["The table after the weekend's matches:", *rows])


def market_report():
    rng = random.Random(2)
    return " ".join(
        f"{team} Holdings {rng.choice(['rose', 'fell'])} {rng.random():.2f}% to ${rng.uniform(5, 900):.2f} today."
        for team in TEAMS
    )


def interview():
    lines = "\n".join(TEXTS["en"][:30]).split("\n")
    return "\n".join(f"{('Q', 'A')[number % 2]}: {line}" for number, line in enumerate(lines))


SOUND = {
    "arrows in prose": (
        "en",
        f"{STORY}\nThe rule reads a => b, then b => c, so a => c holds for every {{set}} we tried.",
    ),
    "special tokens": (
        "en",
        f"The log ended with &lt;/s&gt; and then &lt;unk&gt; twice, and &lt;/s&gt; again.\n{STORY}",
    ),
    "league table": ("en", league_table()),
    "market report": ("en", market_report()),
    "long interview": ("en", interview()),
    "quoted code": (
        "en",
        f"{STORY}\nThe fix was only a few lines long:\nfunction total(items) {{\n  let sum = 0;\n"
        f"  items.forEach((item) => {{ sum += item.price; }});\n  return Math.round(sum);\n}}\n{TEXTS['en'][1]}",
    ),
    "quoted hash": (
        "en",
        f'{STORY}\nIn Ruby the same settings are written like this:\n{{"host"=>"a", "port"=>80, "secure"=>true, '
        f'"retries"=>3}}\n{TEXTS["en"][1]}',
    ),
    "a story about cookies": ("en", f"Regulators want every site to offer a button to reject all cookies.\n{STORY}"),
    "a quoted post": ("de", f'{TEXTS["de"][0]}\n"We are sorry for the delay and will be back with you very soon."'),
    "Russian": (
        "ru",
        "Городской совет во вторник утвердил план ремонта старого моста. Работы начнутся весной и продлятся два года. "
        "Движение по набережной будет ограничено, а автобусы пойдут в объезд через площадь у вокзала.",
    ),
    "Chinese": (
        "zh",
        "市议会周二批准了旧桥的维修计划。工程将于春季开始，预计持续两年。施工期间，河岸道路将限制通行，公交车将绕行火车站广场。",
    ),
    "Thai": ("th", "สภาเมืองอนุมัติแผนซ่อมแซมสะพานเก่าเมื่อวันอังคาร งานจะเริ่มในฤดูใบไม้ผลิและใช้เวลาสองปี การจราจรริมแม่น้ำจะถูกจำกัด"),
    "a label that the identifier does not know": ("qaa", STORY),
    **{f"{lang} news": (lang, texts[3]) for lang, texts in TEXTS.items()},
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_text_is_left_alone(name):
    lang, text = SOUND[name]
    cleaned, result = screened(text, lang)
    assert (result.suspect[0], result.batch.texts[0].as_py()) == (0, cleaned)


# Cut-off bodies are known only by comparison, and shuffled Japanese is a stated limit.
@pytest.mark.parametrize("family", sorted(set(known.web.FAMILIES) - {"cut off"}))
def test_junk_in_place_of_the_body_is_a_suspect(family):
    for lang in set(TEXTS) - {"ja"} if family == "shuffled words" else TEXTS:
        junk = known.FAMILIES[family](Material(random.Random(family), lang, TEXTS), 3000)
        assert screened(junk, lang)[1].suspect[0], lang


@pytest.mark.parametrize("lang", TEXTS)
@pytest.mark.parametrize("family", ["JSON", "Base64", "CSS", "minified JavaScript", "sentence loop", "lorem ipsum"])
def test_the_prose_around_junk_is_saved_exactly(family, lang):
    before, after = TEXTS[lang][:2]
    junk = known.FAMILIES[family](Material(random.Random(family), lang, TEXTS), 3000)
    result = screened(f"{before}\n{junk}\n{after}", lang)[1]
    assert result.batch.texts[0].as_py() == screened(f"{before}\n{after}", lang)[0]
    assert (result.suspect[0], bool(result.cut[0])) == (0, True)


def test_junk_inside_a_paragraph_goes_without_its_neighbours():
    blob = json.dumps({"slot": "top", "sizes": [[300, 250], [728, 90]], "id": "a81c", "lazy": True, "ttl": 60})
    result = screened(f"The harbour reopened on Monday. {blob} Ferries run again.\n{STORY}")[1]
    assert result.batch.texts[0].as_py().startswith("The harbour reopened on Monday. Ferries run again.\n")


def test_a_dump_beside_prose_is_not_cut_out_since_it_holds_text():
    dump = as_ruby_dump("Bridge opens", TEXTS["en"][1].split("\n"), random.Random(0))
    assert screened(f"{STORY}\n{dump}\n{TEXTS['en'][2]}")[1].suspect[0] & Reason.structure_dump.bit


def test_a_headline_is_not_enough_to_save():
    text = "The harbour reopens.\n" + base64.b64encode(random.Random(0).randbytes(900)).decode()
    cleaned, result = screened(text)
    assert result.suspect[0] & Reason.encoded_blob.bit
    assert result.batch.texts[0].as_py() == cleaned


def test_a_language_that_we_did_not_plan_for_is_checked_against_its_label():
    assert screened(STORY, "pl")[1].suspect[0] == Reason.wrong_language.bit


def test_unlabelled_text_must_be_in_some_language():
    assert not screened(STORY, "und")[1].suspect[0]
    assert screened(known.FAMILIES["random letters"](Material(random.Random(0), "en", TEXTS), 900), "und")[1].suspect[0]


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from([*"{}[]\"':,=>\n .\\/<@?aZ7é。あ😀\ufffd", "word ", "The end. ", STORY[:300]]), max_size=150
    ),
    st.integers(1, 12),
    st.sampled_from(["en", "ja", "pl"]),
)
def test_any_text_comes_out_as_valid_text_that_is_no_longer(pieces, times, lang):
    cleaned, result = screened("".join(pieces) * times, lang)
    result.batch.texts.validate(full=True)
    assert len(result.batch.texts[0].as_py()) <= len(cleaned)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Write to desk@example.org today.", "Write to [email] today."),
        ("Call (202) 555-0143 or 202-555-0199.", "Call [phone] or [phone]."),
        ("Telefon: +49 30 1234567, Fax 030/1234568.", "Telefon: [phone], Fax [phone]."),
        ("Appelez le 01 23 45 67 89 demain.", "Appelez le [phone] demain."),
        ("お問い合わせは03-1234-5678まで。", "お問い合わせは[phone]まで。"),
        ("It cost 1,234,567 in 2019-2020, up from 12 000 000 on 2024-01-05 or 05.01.2024, says @desk.", None),
    ],
)
def test_personal_data_is_counted_and_masked_on_request(text, masked):
    for mask, expected in ((True, masked or text), (False, text)):
        found = clean_batch(Batch(as_articles(pa.array([text]), "qaa"), clean=CleanSettings(mask_personal_data=mask)))
        assert found.runner.batch.texts[0].as_py() == expected
        assert (found.emails[0], found.phones[0]) == ((masked or "").count("[email]"), (masked or "").count("[phone]"))
