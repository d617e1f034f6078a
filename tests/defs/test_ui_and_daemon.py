"""One `zxell ui`, used in a real browser and then left to its daemon. The tests follow on from each other."""

import os
from contextlib import suppress
from types import SimpleNamespace

import dagster as dg
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import browsing
from tests.incident import HOSTILE, NO_RESCUE, dumps
from tests.listener import SECRET, listening
from tests.processes import answers, started, wait_for
from tests.projects import ZXELL, Folder, news
from tests.sources.servers import free_port
from zxell_assets.defs.definitions import definitions_of
from zxell_assets.defs.instance import open_instance
from zxell_assets.show.status import standings

pytestmark = pytest.mark.xdist_group("ui")
HOSTILE_FILE = "<img src=x onerror=window.ran=1> ![x](fetched)"
# Has every Python process of the server note the hosts that it looks up, binds to, connects to or sends to.
WATCH_SOCKETS = """
import sys

def note(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    with open(__file__ + ".hosts", "a") as hosts:
        print(host, file=hosts)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"{host} is not this machine")

sys.addaudithook(note)
"""


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    scratch, port = tmp_path_factory.mktemp("ui"), free_port()
    # The daemon takes a minute to adopt a schedule, so there is one from the start. It is not due before a leap day.
    folder = Folder.create(scratch / "project", schedule={"cron": "0 0 29 2 *"})
    (folder.path / "news" / "archive.jsonl").rename(folder.path / "news" / f"{HOSTILE_FILE}.jsonl")
    (scratch / "sitecustomize.py").write_text(WATCH_SOCKETS)
    with listening() as listener, browsing() as page:
        path = os.pathsep.join([str(scratch), *filter(None, [os.environ.get("PYTHONPATH")])])
        environment = {**os.environ, "PYTHONPATH": path, "ZXELL_ALERT_URLS": listener.url}
        command, log = [ZXELL, "ui", "-C", str(folder.path), "--port", str(port)], scratch / "ui.log"
        with started(command, log, env=environment) as server:
            wait_for(lambda: answers(port) or server.poll() is not None, "the UI")
            assert server.poll() is None, log.read_text()
            with open_instance(folder.open()) as instance:
                url, hosts = f"http://127.0.0.1:{port}", scratch / "sitecustomize.py.hosts"
                yield SimpleNamespace(
                    folder=folder,
                    url=url,
                    page=page,
                    instance=instance,
                    listener=listener,
                    server=server,
                    log=log,
                    hosts=hosts,
                )


@pytest.fixture(scope="module")
def first_run(ui):
    assert not ui.instance.get_runs()
    ui.page.goto(f"{ui.url}/locations/zxell/jobs/everything")
    ui.page.get_by_role("button", name="Materialize all").click()
    ui.page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
    ui.page.get_by_role("button", name="Launch backfill").click()
    wait_for(lambda: ui.page.wait_for_timeout(100) or ui.instance.get_backfills(), "the backfill")
    ui.page.goto("about:blank")
    return finished_run(ui)


@pytest.fixture(scope="module")
def scheduled_run(ui, first_run):
    ui.folder.write("clean", news(30, seed=1))
    reload_with(ui, {"cron": "* * * * *", "timezone": "Asia/Tokyo"})
    run = finished_run(ui, tags={"dagster/schedule_name": "scheduled_update"})
    reload_with(ui, {"watch_sources": True})
    wait_for(lambda: ticks_of(ui, "source_changes"), "the sensor to take over")
    wait_for(lambda: all(run.is_finished for run in ui.instance.get_runs()), "the schedule to rest")
    return run


@pytest.fixture(scope="module")
def blocked(ui, scheduled_run):
    """The run that the sensor launches for a contaminated file, and what was on the disk before it."""
    before = products(ui.folder)
    ui.folder.configure(clean=NO_RESCUE)
    ui.folder.write("incident", dumps(channel=HOSTILE))
    return finished_run(ui, tags={"dagster/sensor_name": "source_changes"}), before


def finished_run(ui, after=None, **filters):
    def newest():
        runs = ui.instance.get_runs(dg.RunsFilter(**filters), limit=1)
        return next((run for run in runs if run.is_finished and run.run_id != after), None)

    return wait_for(newest, "a run to end")


def reload_with(ui, schedule):
    ui.folder.configure(schedule=schedule)
    ui.page.goto(f"{ui.url}/asset-groups")
    with ui.page.expect_response(lambda response: "reloadWorkspace" in (response.request.post_data or "")):
        ui.page.get_by_role("button", name="Reload definitions").click()
    ui.page.goto("about:blank")


def ticks_of(ui, name):
    states = [state for state in ui.instance.all_instigator_state() if state.name == name]
    return [tick for state in states for tick in ui.instance.get_ticks(state.instigator_origin_id, state.selector_id)]


def products(folder):
    return folder.shard_bytes(), {path: path.read_bytes() for path in folder.path.glob("data/runs/*/*.safetensors")}


def assert_nothing_ran(page):
    assert page.evaluate("window.ran") is None
    assert page.locator('img[src="x"], img[src$="fetched"], a[href$="fetched"]').count() == 0


def test_the_graph_materializes_from_a_fresh_instance(ui, first_run):
    assert first_run.is_success, ui.log.read_text()
    assert {standing.state for standing in standings(ui.folder.open()).values()} == {"built"}


def test_a_single_shard_is_backfilled(ui, first_run):
    shards, last = ui.folder.shard_bytes(), finished_run(ui)
    untouched = (ui.folder.shards_dir / "train_000.bin").stat().st_mtime_ns
    (ui.folder.shards_dir / "train_001.bin").unlink()

    ui.page.goto(f"{ui.url}/assets/tokenized_shards")
    ui.page.get_by_role("button", name="Materialize…").click()
    ui.page.get_by_text("Select a partition or create one").click()
    ui.page.get_by_role("menuitem", name="train_001").click()
    ui.page.get_by_text("Launch runs to materialize").click()
    ui.page.get_by_role("dialog").get_by_role("button", name="Launch").click()
    run = finished_run(ui, after=last.run_id)

    made = ui.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION)
    assert run.is_success and [entry.dagster_event.partition for entry in made] == ["train_001"]
    assert (ui.folder.shards_dir / "train_001.bin").read_bytes() == shards["train_001.bin"]
    assert (ui.folder.shards_dir / "train_000.bin").stat().st_mtime_ns == untouched


def test_every_asset_shows_its_description_and_its_figures(ui, first_run):
    page = ui.page
    worth_reading = {
        "raw_articles": f"{HOSTILE_FILE}.jsonl",
        "cleaned_articles": "median_bytes",
        "unique_articles": "removed",
        "split_boundaries": "val_from",
        "tokenizer": "characters_per_token",
        "tokenized_shards": "sha256",
        "shard_index": "train_tokens",
        "s_baseline_checkpoint": "val_perplexity",
        "model_report": "bits_per_byte",
    }
    for spec in definitions_of(ui.folder.open()).resolve_all_asset_specs():
        name = spec.key.to_user_string()
        page.goto(f"{ui.url}/assets/{name}")
        expect(page.get_by_text(spec.description.replace("`", "")[:40])).to_be_visible()
        expect(page.get_by_role("table").get_by_text(worth_reading[name]).first).to_be_visible()
        assert_nothing_ran(page)
        if name == "split_boundaries":
            page.get_by_text("[Show Markdown]").click()
            expect(page.get_by_role("img", name="articles_by_month")).not_to_have_js_property("naturalWidth", 0)


def test_a_command_line_run_shows_in_the_ui(ui, first_run):
    assert ui.folder.zxell("run", "--only", "raw_articles").returncode == 0
    [run] = ui.instance.get_runs(dg.RunsFilter(job_name="everything"), limit=1)

    ui.page.goto(f"{ui.url}/runs")
    ui.page.get_by_role("link", name=run.run_id[:8]).click()
    expect(ui.page.get_by_text('Finished execution of run for "everything"')).to_be_visible()


def test_the_schedule_takes_in_a_clean_file_and_trains_nothing(ui, scheduled_run):
    found = standings(ui.folder.open())

    assert scheduled_run.is_success
    assert (found["shard_index"].state, found["s_baseline_checkpoint"].state) == ("built", "stale"), [
        each.why for each in found.values()
    ]
    assert len(ui.folder.encoded()) == ui.folder.query("SELECT count(*) FROM article_splits")[0][0] > len(news())
    assert len(products(ui.folder)[1]) == 1


def test_a_contaminated_file_blocks_alerts_once_and_harms_nothing(ui, blocked):
    run, before = blocked

    def seen_by_the_failure_sensor():
        return any(run.run_id in (tick.origin_run_ids or ()) for tick in ticks_of(ui, "crashed_runs"))

    assert run.is_failure, "The run did not see the edit that turned the rescue off."
    assert products(ui.folder) == before
    wait_for(seen_by_the_failure_sensor, "the failure sensor")
    [alert] = ui.listener.alerts
    assert "cleaned_articles is blocked" in alert["title"] and "[[exclude]]" in alert["message"]


def test_a_failed_check_explains_itself_and_its_examples_stay_text(ui, blocked):
    ui.page.goto(f"{ui.url}/assets/cleaned_articles?view=checks&checkDetail=arrow_count")
    explanation = ui.page.locator("pre", has_text="of the language's bytes")

    for part in ("en: texts with `=>` dumps", HOSTILE[:60], "12 of 12 articles", "Examples:", "[[exclude]]"):
        expect(explanation).to_contain_text(part)
    assert_nothing_ran(ui.page)

    ui.page.goto(f"{ui.url}/runs/{blocked[0].run_id}?logs=type%3ASTEP_FAILURE")
    expect(ui.page.get_by_text("failed its check suspect_share").first).to_be_visible()
    assert_nothing_ran(ui.page)


def assert_the_page_agrees_with_the_status(ui, states):
    """For an asset at the fault, and for two that it reaches only through others."""
    found = standings(ui.folder.open())
    for asset, state in zip(("cleaned_articles", "shard_index", "model_report"), states, strict=True):
        assert found[asset].state == state

        def is_shown(asset=asset, state=state):
            ui.page.goto(f"{ui.url}/assets/{asset}?view=checks&checkDetail=certified")
            ui.page.get_by_text("Latest execution").first.wait_for()
            return ui.page.wait_for_timeout(500) or ui.page.get_by_text(f"{state}:").count()

        wait_for(is_shown, f"{asset} to be shown as {state}")


def test_a_block_shows_downstream_and_once_it_is_mended_the_project_becomes_current_by_itself(ui, blocked):
    assert_the_page_agrees_with_the_status(ui, ["blocked"] * 3)
    ui.folder.configure(clean=NO_RESCUE, exclude=[{"channels": [HOSTILE]}])
    (ui.folder.shards_dir / "train_000.bin").unlink()

    assert finished_run(ui, after=blocked[0].run_id, tags={"dagster/sensor_name": "source_changes"}).is_success
    assert_the_page_agrees_with_the_status(ui, ["built", "built", "stale"])
    assert products(ui.folder)[0]["train_000.bin"]


def test_nothing_leaves_this_machine_and_no_secret_is_written(ui, blocked):
    ports = []
    for process in [ui.server, *ui.server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            ports += process.net_connections()

    assert {port.laddr.ip for port in ports} == {"127.0.0.1"}
    assert "127.0.0.1" in set(ui.hosts.read_text().split()) <= {"127.0.0.1", "::1", "localhost"}
    assert {url for url in ui.page.requested if not url.removeprefix("blob:").startswith(ui.url)} == set()
    for path in [ui.log, *(ui.folder.path / "data").rglob("*")]:
        with suppress(FileNotFoundError, IsADirectoryError):
            assert SECRET.encode() not in path.read_bytes(), path


def test_it_stops_with_all_its_processes(ui):
    family = ui.server.children(recursive=True)
    ui.server.terminate()

    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    try:
        wait_for(lambda: all(map(is_gone, [ui.server, *family])), "the UI to stop")
    finally:
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
