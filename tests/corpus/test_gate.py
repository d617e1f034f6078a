import json
import random
import re

import pytest

from tests.projects import Folder, news
from zxell_assets.demo.dumps import as_ruby_dump
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import BadInput, Blocked

NO_RESCUE = "clean.rescue_dumps=false"


def checks(folder):
    return {check.name: check for check in read_manifest(store_of(folder.open()), "cleaned_articles").checks}


def with_dumps(rows, count, channel="broken.example.org"):
    rng = random.Random(0)
    for row in [row for row in rows if row["lang"] == "en"][:count]:
        row |= {"channel": channel, "content": as_ruby_dump(row["title"], row["content"].split("\n"), rng)}
    return rows


def junk(count, seed=0, size=12, **fields):
    rng = random.Random(seed)
    template = {**news(1)[0], "channel": "api.example.org", "url": None, **fields}
    return [
        {**template, "id": f"junk-{seed}-{n}", "content": json.dumps({f"k{k}": rng.random() for k in range(size)})}
        for n in range(count)
    ]


def test_the_incident_is_explained_and_the_suggested_lines_mend_it(tmp_path):
    folder = Folder.create(tmp_path, with_dumps(news(), 4))
    with pytest.raises(Blocked) as refusal:
        folder.run("s_baseline_checkpoint", NO_RESCUE)
    message = str(refusal.value)
    assert re.search(r"en: suspects are \d+\.\d% of the language's bytes \(4 articles\)", message)
    assert re.search(r"broken\.example\.org: 4 of 4 articles \(100\.0%\), \d{4}-\d\d-\d\d to \d{4}", message)
    assert message.count('{"type"=>') >= 3
    assert not any(checks(folder)[name].passed for name in ("suspect_share", "arrow_count", "zlib_ratio"))
    assert not folder.shards_dir.exists()
    assert list(folder.rejected().values()) == ["structure_dump"] * 4

    with (folder.path / "zxell.toml").open("a") as settings:
        settings.write("\n" + re.search(r"\[\[exclude]]\n(.+\n)+", message)[0])
    folder.build("shard_index", NO_RESCUE)
    assert list(folder.rejected().values()) == ["excluded"] * 4
    assert not any("=>" in text for text in folder.decoded())


def test_rescued_dumps_pass_with_a_warning_that_names_the_channel(tmp_path):
    folder = Folder.create(tmp_path, with_dumps(news(), 4))
    folder.build("cleaned_articles")
    warning = checks(folder)["rescued_dumps"]
    assert (warning.passed, warning.blocking) == (False, False)
    assert "broken.example.org" in warning.message
    texts = dict(folder.query("SELECT id, text FROM cleaned_articles"))
    assert all(row["content"].split("\n")[0] in texts[row["id"]] for row in news()[:4])


def test_a_few_suspects_are_set_aside_and_their_small_channel_is_named(tmp_path):
    folder = Folder.create(tmp_path, news() + junk(5, size=6))
    folder.build("cleaned_articles")
    assert list(folder.rejected().values()) == ["machine_text"] * 5
    assert "api.example.org" in checks(folder)["channel_health"].headline


def test_junk_spread_over_sound_channels_is_excluded_without_them(tmp_path):
    rows = news()
    spread = [
        {**row, "channel": rows[n]["channel"], "pub_date": rows[4 * n]["pub_date"]} for n, row in enumerate(junk(25))
    ]
    folder = Folder.create(tmp_path, rows + spread)
    with pytest.raises(Blocked) as refusal:
        folder.build("cleaned_articles")
    with (folder.path / "zxell.toml").open("a") as settings:
        settings.write("\n" + re.search(r"\[\[exclude]]\n(.+\n)+", str(refusal.value))[0])
    folder.build("cleaned_articles")
    assert folder.query("SELECT count(*) FROM cleaned_articles") == [(len(rows),)]


def test_long_articles_that_no_detector_knows_open_the_length_gap(tmp_path):
    donors = [row["content"] for row in news(400, seed=1) if row["lang"] == "en"]
    short = [{**row, "content": row["content"][:400].rpartition(".")[0] + "."} for row in news()[:120]]
    long = [{**short[0], "id": f"l{n}", "channel": "tomes", "content": "\n".join(donors[n::20])} for n in range(10)]
    long[5:] = [{**row, "channel": "volumes"} for row in long[5:]]  # Too few in a channel for a drift.
    folder = Folder.create(tmp_path, short + long)
    with pytest.raises(Blocked, match=r"length_gap[\s\S]*tomes: 5 of 5[\s\S]*max_length_gap = \d"):
        folder.build("cleaned_articles")


def test_a_dirty_batch_blocks_though_the_corpus_would_hide_it_and_the_last_shards_stay(built):
    shards = built.shard_bytes()
    built.write("today", news(3, seed=1) + junk(6, size=6))
    for _ in range(2):
        with pytest.raises(Blocked, match=r"new_batch[\s\S]*api\.example\.org"):
            built.build()
    assert checks(built)["suspect_share"].passed
    assert built.shard_bytes() == shards


def test_a_batch_of_teasers_warns(built):
    teasers = [{**row, "content": row["content"].partition(". ")[0] + "."} for row in news(30, seed=1)[:30]]
    built.write("today", teasers)
    built.build("cleaned_articles")
    assert checks(built)["length_drift"].headline.startswith("en: new articles have a median of")


def test_one_paywall_under_many_headlines_goes_and_a_mass_of_them_blocks(tmp_path):
    wall = "Mit dem Abo liest du alle Berichte unserer Redaktion auf jedem Gerät und unterstützt damit unsere Arbeit. "
    wall += "Der erste Monat kostet einen Euro, und danach entscheidest du selbst, wie es weitergehen soll."
    donors = [row for row in news(120, seed=1) if row["lang"] == "de"]
    pages = [{**row, "channel": "paid.example.org", "content": wall} for row in donors]
    folder = Folder.create(tmp_path, news() + pages[:20])
    folder.build("cleaned_articles")
    assert list(folder.rejected().values()) == ["placeholder_page"] * 20
    folder.write("archive", news() + pages)
    with pytest.raises(Blocked, match=r"placeholder_share[\s\S]*paid\.example\.org"):
        folder.build("cleaned_articles")


def test_a_short_notice_that_has_nothing_to_do_with_its_headline_goes(tmp_path):
    notice = "Our servers are having a moment, and the team is on it. We are sorry for the trouble that this causes."
    template = {**news()[0], "content": notice, "url": None}
    stand_in = {**template, "id": "stand-in", "title": "Council approves harbour extension"}
    brief = {**template, "id": "brief", "title": "Bank apologises as servers fail again", "channel": "other"}
    folder = Folder.create(tmp_path, [*news(), stand_in, brief])
    folder.build("cleaned_articles")
    assert folder.rejected() == {"stand-in": "placeholder_page"}


def test_teasers_that_only_touch_on_a_notices_words_stay(tmp_path):
    teasers = [
        "A daily roundup of terrorism, troops and what observers make of the week's security issues.",
        "The governor cannot please anybody, and his own party has begun to say so in public.",
        "Le professeur a reconnu avoir commis une erreur de jugement, et il a exprimé ses regrets.",
    ]
    template = {**news()[0], "title": "Council approves harbour extension", "url": None}
    rows = [{**template, "id": text, "content": text, "lang": "fr" if "é" in text else "en"} for text in teasers]
    folder = Folder.create(tmp_path, news() + rows)
    folder.build("cleaned_articles")
    assert folder.rejected() == {}


def test_bodies_cut_at_one_length_are_set_aside(tmp_path):
    cut = [{**row, "content": row["content"][:255]} for row in news(seed=1)[:6]]
    folder = Folder.create(tmp_path, news() + cut)
    folder.build("cleaned_articles")
    assert folder.rejected() == {row["id"]: "cut_off" for row in cut if not row["content"].rstrip().endswith(".")}


def test_a_corpus_without_full_stops_is_held_to_its_own_habits(tmp_path):
    spoken = [{**row, "content": re.sub(r"[.!?]", "", row["content"]).lower()} for row in news()[:120]]
    folder = Folder.create(tmp_path / "transcripts", spoken)
    folder.build("cleaned_articles")
    assert folder.rejected() == {}


@pytest.mark.parametrize("override", ["gate.max_suspect_share=1", "gate.min_zlib_ratio=0", "gate.enabled=false"])
def test_no_setting_turns_the_gate_off(built, override):
    with pytest.raises(BadInput, match=override.partition("=")[0]):
        built.open(override)
