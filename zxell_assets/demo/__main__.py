"""`python -m zxell_assets.demo FOLDER` writes the demo's news as JSON Lines, one file a language."""

import argparse
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import orjson

from zxell_assets.demo.news import generate
from zxell_model.files import write_atomically

ARTICLES_PER_LANGUAGE = 600


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m zxell_assets.demo", description="Write synthetic news.")
    parser.add_argument("folder", type=Path, help="where en.jsonl, de.jsonl, fr.jsonl and ja.jsonl go")
    folder = parser.parse_args().folder
    for lang, rows in groupby(generate(ARTICLES_PER_LANGUAGE), itemgetter("lang")):
        try:
            write_atomically(folder / f"{lang}.jsonl", b"".join(orjson.dumps(row) + b"\n" for row in rows))
        except OSError as error:
            parser.error(f"cannot write to {folder}: {error.strerror}")


if __name__ == "__main__":
    main()
