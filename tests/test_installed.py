"""A wheel holds all that the command needs outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.projects import Folder, news

ROOT = Path(__file__).parent.parent
PACKAGES = ("zxell_assets", "zxell_model")


def test_the_wheel_has_every_file_and_works_in_an_empty_folder(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    files = {path.relative_to(source).as_posix() for path in source.glob("zxell_*/**/*") if path.is_file()}
    build = [
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "-w",
        tmp_path,
        source,
    ]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("zxell-*.whl"))) as wheel:
        assert files <= set(wheel.namelist())
        wheel.extractall(site)

    Folder.create(tmp_path / "archive", news(5))
    (tmp_path / "empty").mkdir()
    script = f"from zxell_assets.cli import main; assert main.__file__.startswith({str(site)!r}); main.main()"
    for arguments in (["init", "--source", "../archive/news"], ["run", "--until", "raw_articles"]):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path / "empty", env=environment, check=True)
    assert Folder(tmp_path / "empty").query("SELECT count(*) FROM raw_articles") == [(20,)]
