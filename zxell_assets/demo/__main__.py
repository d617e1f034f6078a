"""`python -m zxell_assets.demo FOLDER` writes the demo's news as JSON Lines, one file a language."""

import argparse
import json
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from zxell_assets.demo.news import generate
from zxell_model.files import write_atomically

ARTICLES_PER_LANGUAGE = 600


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m zxell_assets.demo", description="Write synthetic news.")
    parser.add_argument("folder", type=Path, help="where en.jsonl, de.jsonl, fr.jsonl and ja.jsonl go")
    folder = parser.parse_args().folder
    for lang, rows in groupby(generate(ARTICLES_PER_LANGUAGE), itemgetter("lang")):
        lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        try:
            write_atomically(folder / f"{lang}.jsonl", lines.encode())
        except OSError as error:
            parser.error(f"cannot write to {folder}: {error.strerror}")


if __name__ == "__main__":
    main()
