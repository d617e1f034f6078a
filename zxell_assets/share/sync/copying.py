"""Bringing a place up to date. Its old set stays usable until all of the new one has arrived and been verified."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from zxell_assets.project.folder import Advance, Progress
from zxell_assets.project.wording import listed
from zxell_assets.share.sync.listing import SHARD_FILE, File, listed_files, read_small
from zxell_assets.share.sync.places import Source, Target
from zxell_model.errors import BadInput, Blocked, ZxellError
from zxell_model.shard_format import INDEX_FILE

RECEIPT_FILE = ".zxell-sync.json"
_PARTIAL = re.compile(r"\.zxell-[\w.-]+\.[0-9a-f]{16}\.partial")
_CHUNK = 1 << 20


class Receipt(BaseModel):
    """Kept at the place: what sync has done there."""

    format: Literal[1] = 1
    put: dict[str, list[str]] = {}
    """The hashes under which it has written a name, or was about to. Only these files are ever removed."""
    synced: list[str] = []
    """The names that it keeps up to date, including files that were right when it came."""


class Plan(NamedTuple):
    files: list[File]
    """The index is the last."""
    due: list[File]
    stale: list[str]
    present: dict[str, int]
    receipt: Receipt


def plan_sync(source: Source, target: Target, index: bytes, progress: Progress, *, overwrite: bool = False) -> Plan:
    files, present = [*listed_files(source, index), File.holding(INDEX_FILE, index)], target.sizes()
    receipt, due = _read_receipt(target), []
    with progress("Comparing", len(files)) as advance:
        for file in files:
            fits = file.name in present and file.size in (None, present[file.name])
            if not fits or target.sha256(file.name) != file.sha256:
                due.append(file)
            advance(1)
    foreign = [file.name for file in due if file.name in present and file.name not in receipt.synced]
    if foreign and not overwrite:
        raise BadInput(
            f"The destination has other files under the same names, which sync did not put there: {listed(foreign)}. "
            "Choose another folder, or replace them with --overwrite."
        )
    unlisted = sorted(receipt.put.keys() & present.keys() - {file.name for file in files})
    stale = [name for name in unlisted if SHARD_FILE.fullmatch(name) and target.sha256(name) in receipt.put[name]]
    return Plan(files, due, stale, present, receipt)


def carry_out(plan: Plan, source: Source, target: Target, progress: Progress) -> None:
    files, due, stale, present, receipt = plan
    names, partials = [file.name for file in files], [_partial(file) for file in due]
    target.remove([name for name in present if _PARTIAL.fullmatch(name) and name not in partials])
    with progress("Copying", sum(file.size or 0 for file in due)) as advance:
        for file, partial in zip(due, partials, strict=True):
            _stage(file, source, target, present.get(partial, 0), advance)

    written = {file.name: [*receipt.put.get(file.name, ()), file.sha256] for file in due}
    intended = Receipt(put=receipt.put | written, synced=list(dict.fromkeys([*receipt.synced, *names])))
    if intended != receipt:
        _write_receipt(target, intended)
    others = [file for file in due if file.name != INDEX_FILE]
    # Between the first replacement and the last the folder is a mixture, which no index may list.
    if others:
        if files[-1] not in due:
            _stage(files[-1], source, target, 0)
        target.remove([INDEX_FILE])
    for file in others:
        target.rename(_partial(file), file.name)
    if due:
        target.rename(_partial(files[-1]), INDEX_FILE)
    target.remove(stale)
    settled = Receipt(put={file.name: [file.sha256] for file in files if file.name in intended.put}, synced=names)
    if settled != intended:
        _write_receipt(target, settled)


def _partial(file: File) -> str:
    return f".zxell-{file.name}.{file.sha256[:16]}.partial"


def _stage(file: File, source: Source, target: Target, offset: int, advance: Advance = lambda amount: None) -> None:
    """Goes on from what an earlier attempt left, and starts again if that was spoilt."""
    partial = _partial(file)
    for start in dict.fromkeys((offset, 0)):
        advance(start)
        # Without a size, a file that is complete cannot be told from one that is not.
        if not start or (file.size is not None and start < file.size):
            target.append(partial, _chunks(file, source, start, advance))
        if target.sha256(partial) == file.sha256:
            return
        target.remove([partial])
    raise Blocked(
        f"{file.name} does not arrive with the sha256 that {INDEX_FILE} lists. It is damaged, or is being rebuilt. "
        "Run `zxell verify` where it comes from. Nothing was replaced."
    )


def _chunks(file: File, source: Source, start: int, advance: Advance) -> Iterator[bytes]:
    if file.content is not None:
        advance(len(file.content) - start)
        yield file.content[start:]
        return
    at = start
    try:
        with source.read(file.name, start) as stream:
            while at < file.most_bytes and (chunk := stream.read(min(_CHUNK, file.most_bytes - at))):
                at += len(chunk)
                advance(len(chunk))
                yield chunk
    except FileNotFoundError:
        raise Blocked(f"{file.name} is missing at the source, though {INDEX_FILE} lists it.") from None
    if at < (file.size or 0):
        raise ZxellError(f"{file.name} ended after {at:,} of {file.size:,} bytes. The next sync goes on from there.")


def _read_receipt(target: Target) -> Receipt:
    try:
        return Receipt.model_validate_json(read_small(target, RECEIPT_FILE) or "{}")
    except ValidationError:
        raise BadInput(
            f"The destination's {RECEIPT_FILE} is damaged or from a later release. "
            "Delete it, and sync will take the files there for someone else's."
        ) from None


def _write_receipt(target: Target, receipt: Receipt) -> None:
    file = File.holding(RECEIPT_FILE, receipt.model_dump_json(indent=1).encode())
    _stage(file, target, target, 0)
    target.rename(_partial(file), RECEIPT_FILE)
