"""Scoring by COMETKiwi. It needs older libraries than zxell does, so it runs in an environment of its own."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from zxell_assets.project.folder import Project
from zxell_assets.translate.branch import settings_of
from zxell_model.errors import BadInput

_PROGRAM = """
import json, os, sys
import comet, torch

name, device, pairs, scores = sys.argv[1:]
model = comet.load_from_checkpoint(name if os.path.isfile(name) else comet.download_model(name))
with open(pairs) as file:
    samples = json.load(file)
gpus = int(device != "cpu" and torch.cuda.is_available())
with open(scores, "w") as file:
    json.dump([float(score) for score in model.predict(samples, gpus=gpus, progress_bar=False).scores], file)
"""
_HOW_TO_INSTALL = 'It needs an environment of Python 3.12 with: pip install unbabel-comet "setuptools<82"'
_SHOWN_OUTPUT = 1500


def score_by_comet(project: Project, pairs: Sequence[tuple[str, str]]) -> list[float]:
    settings = settings_of(project)
    python, name = project.resolve(str(settings.quality.comet_python)), settings.quality.model_name
    model = str(project.resolve(name)) if project.resolve(name).is_file() else name
    with TemporaryDirectory(prefix="zxell-") as folder, project.progress("Scoring the pilot", 0):
        asked, answered = Path(folder) / "pairs.json", Path(folder) / "scores.json"
        asked.write_text(json.dumps([{"src": source, "mt": text} for source, text in pairs]), encoding="ascii")
        _run(python, [_PROGRAM, model, settings.device, str(asked), str(answered)], folder)
        return list(json.loads(answered.read_bytes()))


def require_comet(project: Project) -> None:
    """Before hours of translating."""
    with TemporaryDirectory(prefix="zxell-") as folder:
        _run(project.resolve(str(settings_of(project).quality.comet_python)), ["import comet"], folder)


def _run(python: Path, program: list[str], folder: str) -> None:
    try:
        done = subprocess.run([python, "-c", *program], cwd=folder, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BadInput(f"translate.quality.comet_python: {python} cannot be run: {error.strerror}.") from None
    if done.returncode:
        raise BadInput(f"COMETKiwi failed in {python}:\n{done.stderr[-_SHOWN_OUTPUT:].strip()}\n{_HOW_TO_INSTALL}")
