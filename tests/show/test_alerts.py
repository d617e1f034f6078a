import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.incident import BROKEN_CHANNEL, HOSTILE, NO_RESCUE, dumps
from tests.listener import SECRET, listening
from tests.projects import news
from zxell_assets.show import alerts
from zxell_model.errors import BadInput, Blocked


@pytest.fixture
def listener(monkeypatch):
    monkeypatch.setattr(alerts, "_PAUSES", (0, 0, 0))
    with listening() as listener:
        monkeypatch.setenv("ZXELL_ALERT_URLS", listener.url)
        yield listener


def log_of(folder):
    return (folder.path / "data" / "alerts.log").read_text()


def test_a_bare_run_sends_a_blocked_check_once_and_writes_no_secret(built, listener):
    built.configure(clean=NO_RESCUE)
    built.write("incident", dumps())
    listener.refusals = 1

    done = built.zxell("run")
    with pytest.raises(Blocked):
        built.run()

    [alert] = listener.alerts
    assert done.returncode == 3 and alert["title"] == "zxell (project): cleaned_articles is blocked"
    for part in ("en: suspects are", "% of the language's bytes", BROKEN_CHANNEL, "[[exclude]]", "arrow_count"):
        assert part in alert["message"] and part in log_of(built)
    assert log_of(built).count("is blocked") == 1
    assert SECRET not in done.stdout + done.stderr
    assert not [path for path in built.path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


def test_a_fault_that_comes_back_is_sent_again(built, listener):
    built.configure(clean=NO_RESCUE)
    for times in (1, 2):
        incident = built.write("incident", dumps())
        with pytest.raises(Blocked):
            built.run("cleaned_articles")
        incident.unlink()
        built.run("cleaned_articles")
        assert len(listener.alerts) == times


def test_a_warning_is_not_sent_again_for_each_clean_file(built, listener):
    built.write("rescued", dumps(channel=news()[0]["channel"]))
    built.run("cleaned_articles")
    built.write("clean", news(20, seed=1))
    built.run("cleaned_articles")

    [alert] = listener.alerts
    assert "has a warning" in alert["title"] and "rescued_dumps" in alert["message"]


def test_a_failed_delivery_fails_no_run_and_is_made_good_by_the_next(built, listener, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    built.write("rescued", dumps())
    listener.refusals = 1000
    with listening() as other:
        monkeypatch.setenv("ZXELL_ALERT_URLS", f"{listener.url} {other.url}")
        assert built.run("cleaned_articles")["cleaned_articles"]
        assert (len(listener.alerts), len(other.alerts)) == (0, 1)
        assert "could not be delivered to address 1 in $ZXELL_ALERT_URLS" in caplog.text

        listener.refusals = 0
        built.run("raw_articles")
        built.run("raw_articles")
        assert (len(listener.alerts), len(other.alerts)) == (1, 1)
    assert SECRET not in caplog.text


def test_an_address_that_is_no_url_is_named_but_not_repeated(built, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("ZXELL_ALERT_URLS", f"nosuchservice://{SECRET}")
    built.write("rescued", dumps())

    assert built.run("cleaned_articles")["cleaned_articles"]
    assert "address 1 in $ZXELL_ALERT_URLS" in caplog.text and SECRET not in caplog.text


def test_a_url_in_the_settings_is_refused_without_being_repeated(built):
    built.configure(alerts={"urls_from": [f"json://127.0.0.1/{SECRET}"]})
    with pytest.raises(BadInput, match="names of environment variables") as refusal:
        built.open()
    assert SECRET not in str(refusal.value)


def test_a_failed_run_is_sent_with_its_cause(built, listener):
    built.configure(sources=[{"path": "moved-away"}])
    with pytest.raises(BadInput):
        built.run()

    [alert] = listener.alerts
    assert alert["title"].endswith("failed") and "moved-away" in alert["message"]


def test_users_text_makes_no_mention_link_or_markup(built, listener):
    built.write("rescued", dumps(channel=f"@everyone <!channel> [x](y) \x1b[2J {HOSTILE}"))
    built.run("cleaned_articles")

    [alert] = listener.alerts
    assert "everyone" in alert["message"]
    assert not [part for part in ("@everyone", "<", "](", "`", "\x1b") if part in alert["message"]]
    assert "\x1b" not in log_of(built)


def test_several_senders_at_once_deliver_an_alert_once(built, listener):
    project = built.open()

    def report(_):
        alerts.alert_failed_run(project, "the-run", "It broke.")
        alerts.deliver(project)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(report, range(8)))
    assert len(listener.alerts) == 1


@pytest.mark.parametrize("longest", [2_000, 32_768], ids=["less than the service states", "what it states"])
def test_a_long_alert_is_split_and_one_that_is_refused_holds_back_no_other(built, listener, longest):
    listener.longest = longest
    alerts.alert_failed_run(built.open(), "long", "word " * 10_000)
    alerts.alert_failed_run(built.open(), "short", "The disk is full.")
    waiting, messages = alerts.deliver(built.open()), [alert["message"] for alert in listener.alerts]
    assert "The disk is full." in messages[-1]
    assert (waiting, "".join(messages).count("word")) == ((1, 0) if longest == 2_000 else (0, 10_000))
