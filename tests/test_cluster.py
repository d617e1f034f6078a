"""A real Dask scheduler and workers, each a process of its own on loopback."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from distributed import Client

from tests.processes import answers, started, wait_for
from tests.projects import Folder, news
from tests.sources.servers import free_port
from tests.steps.rules import assert_applied, with_rules
from zxell_assets.project import workers
from zxell_model.errors import BadInput, ZxellError

pytestmark = pytest.mark.xdist_group("cluster")
DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, stack, log):
        self.stack, self.log, port = stack, log, free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = stack.enter_context(started([*DASK, "scheduler", *LOCAL, "--port", str(port)], log))
        wait_for(lambda: answers(port), "the scheduler")
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def add_workers(self, *names, **environment):
        command = [*DASK, "worker", self.address, *LOCAL, "--nthreads", "1", "--no-nanny", "--name"]
        processes = {
            name: self.stack.enter_context(
                started([*command, name], self.log, env=os.environ | environment, cwd=self.log.parent)
            )
            for name in names
        }
        wait_for(lambda: set(names) <= self.ask(lambda state: state.executed_count).keys(), "the workers")
        return processes

    def ask(self, question):
        """The answer of each worker, by name."""
        return dict(self.client.run(lambda dask_worker: (dask_worker.name, question(dask_worker.state))).values())


@contextmanager
def running_cluster(folder):
    with ExitStack() as stack:
        yield Cluster(stack, folder / "dask.log")


def in_several_files(path, **settings):
    folder = Folder.create(path, news(60, faults=True), **settings)
    for seed in (1, 2, 3):
        folder.write(f"part-{seed}", news(30, seed))
    return folder


def test_two_workers_give_the_shards_of_a_local_run_even_if_one_is_killed(tmp_path):
    local = in_several_files(tmp_path / "local")
    local.run()
    with running_cluster(tmp_path) as cluster:
        processes = cluster.add_workers("first", "second")
        whole = in_several_files(tmp_path / "whole", compute={"scheduler": cluster.address})
        whole.run()
        assert whole.shard_bytes() == local.shard_bytes()
        assert all(cluster.ask(lambda state: state.executed_count).values())

        ruled, rows = with_rules(tmp_path / "ruled", compute={"scheduler": cluster.address})
        ruled.build("cleaned_articles")
        assert_applied(ruled, rows)

        def die_in_the_middle_of_a_shard():
            def kill(event, arguments):
                if event == "os.rename" and str(arguments[1]).endswith(".bin"):
                    os.kill(os.getpid(), 9)

            sys.addaudithook(kill)

        cluster.client.run(die_in_the_middle_of_a_shard, workers=list(cluster.client.nthreads())[:1])
        wounded = in_several_files(tmp_path / "wounded", compute={"scheduler": cluster.address})
        wounded.run()
        assert {process.poll() for process in processes.values()} == {None, -9}
        assert wounded.shard_bytes() == local.shard_bytes()


def test_a_cluster_that_cannot_do_the_work_is_named_as_the_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CLUSTER_PATIENCE_SECONDS", 2)
    release = tmp_path / "elsewhere" / "zxell-0.0.1.dist-info"
    release.mkdir(parents=True)
    (release / "METADATA").write_text("Name: zxell\nVersion: 0.0.1\n")
    with running_cluster(tmp_path) as cluster:
        folder = Folder.create(tmp_path / "project", compute={"scheduler": cluster.address})
        with pytest.raises(BadInput, match="has no workers"):
            folder.run()

        outdated = cluster.add_workers("outdated", PYTHONPATH=str(release.parent))["outdated"]
        with pytest.raises(BadInput, match=r"worker tcp://127\S+ needs zxell"):
            folder.run()
        outdated.kill()
        wait_for(lambda: not cluster.client.nthreads(), "the worker to leave")

        def stop_the_scheduler():
            wait_for(lambda: any(cluster.ask(lambda state: state.executing_count).values()), "a task to start")
            cluster.client.close()
            cluster.scheduler.kill()

        cluster.add_workers("sound")
        with ThreadPoolExecutor() as threads, pytest.raises(ZxellError, match="Dask has gone"):
            threads.submit(stop_the_scheduler)
            workers.run_all(folder.open(), "Waiting", time.sleep, [workers.Task((600,), 1)])

        with pytest.raises(BadInput, match="no Dask scheduler answers"):
            folder.run()
