"""Invented documents of each kind, and folders of them."""

import base64
import json
import random
import textwrap

from tests.projects import Folder, news
from zxell_assets.demo.dumps import as_ruby_dump

WORDS = [
    "tide",
    "gate",
    "basin",
    "lock",
    "barge",
    "level",
    "pump",
    "wall",
    "keeper",
    "flood",
    "lamp",
    "pier",
    "rope",
    "quay",
    "net",
    "gull",
    "depth",
    "chart",
]


def paragraphs(seed, count):
    lines = [line for row in news(seed=77) if row["lang"] == "en" for line in row["content"].split("\n")]
    return random.Random(seed).sample([line for line in lines if len(line) > 120 and "<" not in line], count)


def chapter(seed):
    return "\n\n".join(textwrap.fill(text, 72, initial_indent="    ") for text in paragraphs(seed, 8)) + "\n"


def program(seed):
    rng, functions = random.Random(seed), []
    for _ in range(rng.randint(3, 12)):
        a, b, c, d = rng.sample(WORDS, 4)
        functions.append(
            f"def {a}_{b}({c}, {d}={rng.randrange(999)}):\n    found = {{'{a}': [], '{b}': {c}}}\n"
            f"    for {a} in {c}:\n        if {a} <{d}> {rng.randrange(99)} and {b}&amp:\n"
            f"\t\t\tfound['{a}'].append({a}  *  {rng.random():.3f})\n    return found\n"
        )
    return "import sys\n\n\n" + "\n\n".join(functions)


def manual(seed):
    first, second = paragraphs(seed, 2)
    return f"# Part {seed}\n\n{first}\n\n```python\n{program(seed)}```\n\n- a\n  - <b>b</b> &amp; c\n\n{second}\n"


def script(seed):
    rng = random.Random(seed)
    calls = (f"  var {a} = load('{rng.choice(WORDS)}', {{id: {rng.randrange(9999)}}});" for a in rng.sample(WORDS, 15))
    return "\n".join(["(function (w, d) {", *calls, "})(window, document);"])


def record(seed):
    rng = random.Random(seed)
    return json.dumps(
        {word: {"id": rng.randrange(9999), "tags": rng.sample(WORDS, 3)} for word in WORDS}, indent=seed % 3
    )


WRITERS = {"prose": (chapter, ".txt"), "markup": (manual, ".md"), "code": (program, ".py")}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def documents(kind, count=30, first=0):
    write, ending = WRITERS[kind]
    return {f"part{seed % 3}/{seed}{ending}": write(seed) for seed in range(first, first + count)}


def project_of(path, files, source=None, **settings):
    """One source, the folder `text`."""
    write_files(path / "text", files)
    folder = Folder(path)
    folder.configure(sources=[{"path": "text", **(source or {})}], **settings)
    return folder


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def cleaned(folder):
    return sorted(text for (text,) in folder.query("SELECT text FROM cleaned_articles"))


def kinds(folder):
    return dict(folder.query("SELECT kind, count(*) FROM raw_articles GROUP BY 1"))


FAULTS = {
    "structure_dump": lambda seed: as_ruby_dump("Tides", paragraphs(seed, 5), random.Random(seed)),
    "encoded_blob": lambda seed: base64.encodebytes(random.Random(seed).randbytes(3000)).decode(),
    "repeated_text": lambda seed: f"The pump number {seed} was checked and found sound. " * 90,
    "mojibake": lambda seed: (chapter(seed).replace("a", "ä") + "Größe").encode().decode("latin-1"),
    "machine_text": record,
}
