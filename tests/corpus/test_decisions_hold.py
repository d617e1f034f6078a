import re
import tomllib

import pytest

from tests.projects import Folder, news
from zxell_assets.show import alerts
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_model.errors import Blocked

ENGLISH = [row for row in news(300) if row["lang"] == "en"]


def spoilt(channel, count, seed=1):
    rows = [row for row in news(count, seed=seed) if row["lang"] == "en"]
    return [row | {"channel": channel, "content": row["content"].replace("e", "Ã©\ufffd")} for row in rows]


def message_of(folder, *overrides):
    with pytest.raises(Blocked) as blocked:
        folder.build("cleaned_articles", *overrides)
    return str(blocked.value)


def exclusions_in(message):
    """Those of the first check."""
    return re.search(r"(\[\[exclude\]\]\n(?:\w+ = .*\n)+\n)+", message + "\n\n")[0]


def append(folder, text):
    with (folder.path / "zxell.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n{text}")


def warnings_of(folder, asset="cleaned_articles"):
    return {check.name: check.message for check in read_manifest(store_of(folder.open()), asset).warnings}


def test_an_excluded_id_stays_out_when_another_row_gets_it_or_loses_it(tmp_path):
    row, other = ENGLISH[0], news(1, seed=4)[0] | {"id": ENGLISH[0]["id"]}
    folder = Folder.create(tmp_path, ENGLISH, exclude=[{"ids": [row["id"]]}])
    folder.write("again", [row, other])
    folder.build("unique_articles")
    assert list(folder.rejected().values()) == ["excluded"] * 3
    [(suffixed,)] = folder.query("SELECT min(id) FROM raw_articles WHERE content = ?", row["content"])
    (tmp_path / "news" / "again.jsonl").unlink()
    folder.configure(exclude=[{"ids": [suffixed]}])
    folder.build("unique_articles")
    assert folder.rejected() == {row["id"]: "excluded"}


@pytest.mark.parametrize(
    ("rule", "warning"),
    [
        ({"ids": [ENGLISH[0]["id"], "nobody"]}, "no article has the id nobody"),
        ({"channels": [ENGLISH[0]["channel"].upper()]}, f"did you mean {ENGLISH[0]['channel']}"),
        ({"lang": "de-DE"}, 'no article matches lang = "de-DE"'),
    ],
)
def test_a_rule_that_matches_nothing_warns(tmp_path, rule, warning):
    folder = Folder.create(tmp_path, ENGLISH[:30], exclude=[rule])
    folder.build("cleaned_articles")
    assert warning in warnings_of(folder)["decisions_match"]


def test_a_rules_language_is_spelt_as_the_sources_is(tmp_path):
    folder = Folder.create(tmp_path, news(20), exclude=[{"lang": "de-DE"}])
    folder.build("cleaned_articles")
    assert folder.query("SELECT lang, count(*) FROM rejected_articles GROUP BY 1") == [("de", 20)]


def test_a_one_off_setting_does_not_lift_a_block(tmp_path):
    folder = Folder.create(tmp_path, [row for row in news(900) if row["lang"] == "en"])
    folder.build("cleaned_articles")
    rows = [row | {"content": row["content"][:600]} for row in spoilt("a.example", 6)]
    folder.write("more", rows + [row for row in news(24, seed=2) if row["lang"] == "en"])
    assert message_of(folder).startswith("new_batch")
    folder.build("cleaned_articles", "gate.max_suspect_share=0.05")
    assert message_of(folder).startswith("new_batch")


def test_a_remedy_fits_an_inline_list(tmp_path):
    folder = Folder.create(tmp_path, ENGLISH + spoilt("a.example", 20))
    path = tmp_path / "zxell.toml"
    path.write_text('exclude = [{ channels = ["old.example"] }]\n' + path.read_text())
    entry = re.search(r"right after `exclude = \[` in zxell.toml:\n\n(.*)", message_of(folder))[1]
    path.write_text(path.read_text().replace("exclude = [", f"exclude = [{entry}", 1))
    folder.build("cleaned_articles")


def test_a_remedy_works_as_an_alert_delivers_it(tmp_path):
    folder = Folder.create(tmp_path, ENGLISH + spoilt("@newsbot <`a`](b)", 20))
    append(folder, exclusions_in(alerts.defused(message_of(folder))))
    folder.build("cleaned_articles")


def test_a_remedy_takes_no_sound_channel_with_it(tmp_path):
    [stray] = spoilt(ENGLISH[0]["channel"], 1, seed=2)
    folder = Folder.create(tmp_path, [*ENGLISH, *spoilt("broken", 50), stray | {"content": stray["content"] * 3}])
    tables = exclusions_in(message_of(folder))
    assert ["reasons" in table for table in tomllib.loads(tables)["exclude"]] == [False, True]
    append(folder, tables)
    folder.build("cleaned_articles")
    assert len(folder.rejected()) == 51


def test_a_stand_in_text_goes_in_one_step(tmp_path):
    body = "Our editors are working on this story. It will be with you in the course of the day."
    folder = Folder.create(tmp_path, ENGLISH + [row | {"content": body} for row in spoilt("a.example", 25)])
    folder.build("unique_articles")
    append(folder, exclusions_in(warnings_of(folder, "unique_articles")["stand_in_texts"]))
    folder.build("unique_articles")
    assert list(folder.rejected().values()) == ["excluded"] * 25


def test_a_large_fall_in_articles_blocks_until_it_is_accepted(built):
    built.write("large", news(300, seed=1))
    built.build()
    shards = built.shard_bytes()
    built.write("large", [])
    message = message_of(built)
    assert "news/large.jsonl: 1,200 before, 0 now\nRestore them." in message
    assert built.shard_bytes() == shards
    append(built, "[gate]\n" + re.search(r"accept_fall_from = \[\d+\]", message)[0])
    built.build()
