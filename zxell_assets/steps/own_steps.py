"""The steps in the files that `clean.steps` names."""

import re
import sys
import traceback
from collections.abc import Iterator
from functools import lru_cache
from types import ModuleType
from typing import NamedTuple

import xxhash

from zxell_assets.project.folder import Project
from zxell_assets.steps.batch import Batch
from zxell_assets.steps.step import Finding, Step
from zxell_assets.store.reasons import BOILERPLATE, QUALITY_MEANINGS, REPAIR_MEANINGS, Reason
from zxell_model.errors import BadInput

_TAKEN_NAMES = {*Reason.__members__, *REPAIR_MEANINGS, *QUALITY_MEANINGS, BOILERPLATE, "read"}


class StepFile(NamedTuple):
    """Workers are sent the code itself, so that they run the very code that is in the fingerprint."""

    name: str
    code: bytes


def step_files(project: Project) -> tuple[StepFile, ...]:
    return tuple(StepFile(name, project.resolve(name).read_bytes()) for name in project.settings.clean.steps)


@lru_cache(maxsize=16)
def steps_in(file: StepFile) -> list[Step]:
    module = ModuleType(f"zxell_steps_{xxhash.xxh3_64_hexdigest(file.code)}")
    sys.modules[module.__name__] = module
    try:
        exec(compile(file.code, file.name, "exec"), module.__dict__)
    except Exception as error:
        raise _failure(file, error) from None
    if steps := [_guarded(file, value) for value in vars(module).values() if isinstance(value, Step)]:
        return steps
    raise BadInput(f"clean.steps: {file.name} has no function that is marked with @step().")


def _guarded(file: StepFile, step: Step) -> Step:
    def run(batch: Batch) -> Iterator[Finding]:
        try:
            yield from (_checked(finding, batch) for finding in step.run(batch) or ())
        except Exception as error:
            raise _failure(file, error) from None

    return step._replace(run=run)


def _checked(finding: object, batch: Batch) -> Finding:
    if not isinstance(finding, Finding):
        raise TypeError(f"a step yields Finding(row, reason), not {type(finding).__name__}")
    if not re.fullmatch(r"[\w-]{1,40}", finding.name) or finding.name in _TAKEN_NAMES:
        raise ValueError(f"a reason is one word of your own, such as horoscope, not {finding.name!r}")
    if not 0 <= finding.row < len(batch):
        raise ValueError(f"the batch has no row {finding.row}")
    if finding.span:
        text, (start, end) = memoryview(batch.texts[finding.row].as_buffer()).cast("B"), finding.span
        if not 0 <= start <= end <= len(text) or any(at < len(text) and text[at] >> 6 == 2 for at in finding.span):
            raise ValueError(f"{finding.span} is no span of whole characters. Spans count bytes: use findings_of")
    return finding


def _failure(file: StepFile, error: Exception) -> BadInput:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file.name]
    place = f"{file.name}, line {lines[-1]}" if lines else file.name
    return BadInput(f"clean.steps: {place}: {type(error).__name__}: {error}")
