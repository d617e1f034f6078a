"""Tasks whose results are kept in the store, so that no finished work is done twice."""

from collections.abc import Callable, Sequence
from typing import Any

from zxell_assets.project.fingerprints import digest
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import code_behind
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.parts import Files, Store, Stored, every_file, store_of
from zxell_assets.store.sealed import read_sealed, write_sealed


def run_stored(project: Project, label: str, function: Callable[..., Files], tasks: Sequence[Task]) -> list[Files]:
    """Runs `function(store, *arguments)` for each task whose files are not in the store already.

    Each result is recorded as it is made, so an interrupted or blocked run loses no finished work.
    """
    store = store_of(project)
    code = code_behind(function)
    keys = [None if task.key is None else digest(code, function.__name__, task.key)[:32] for task in tasks]
    results = {number: files for number, key in enumerate(keys) if key and (files := _recall(store, key)) is not None}
    missing = [number for number in range(len(tasks)) if number not in results]
    work = [Task((function, store, keys[n], tasks[n].arguments), tasks[n].size) for n in missing]
    for number, files in zip(missing, run_all(project, label, _run_and_record, work), strict=True):
        store.trust(every_file(files))
        results[number] = files
    return [results[number] for number in range(len(tasks))]


def _recall(store: Store, key: str) -> Files | None:
    body = read_sealed(store.folder / "tasks" / f"{key}.json")
    if body is None:
        return None
    files = {role: [Stored(*stored) for stored in group] for role, group in body}
    return files if all(map(store.intact, every_file(files))) else None


def _run_and_record(function: Callable[..., Files], store: Store, key: str | None, arguments: tuple[Any, ...]) -> Files:
    files = function(store, *arguments)
    if key:
        write_sealed(store.folder / "tasks" / f"{key}.json", list(files.items()), wait=False)
    return files
