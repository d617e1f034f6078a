"""Writing an export whole or not at all."""

from pathlib import Path

from zxell_assets.project.folder import Project
from zxell_assets.share.export.formats import WRITERS
from zxell_assets.store.certificates import certified
from zxell_assets.store.parts import store_of
from zxell_assets.training.stage import certified_corpus
from zxell_model.errors import BadInput
from zxell_model.files import new_folder, sha256_of

CHECKSUMS_FILE = "SHA256SUMS"


def export_shards(project: Project, trainer: str, target: Path) -> str:
    """Returns how to train on it."""
    writers = {name.replace(".", ""): writer for name, writer in WRITERS.items()}
    if not (write := writers.get(trainer.lower().replace(".", ""))):
        raise BadInput(f"There is no format {trainer}. The formats are {', '.join(WRITERS)}.")
    # An earlier export's leftovers would be globbed along with this one.
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise BadInput(f"{target} is not empty. Remove it, or name a new folder.")
    with store_of(project).locked():
        chain = certified(project, "shard_index")
    corpus = certified_corpus(project, chain)
    with new_folder(target) as folder:
        with project.progress("Writing", 0):
            advice = write(corpus, folder)
            (folder / corpus.index.tokenizer_file).write_bytes(corpus.tokenizer)
            sums = "".join(f"{sha256_of(path)}  {path.name}\n" for path in sorted(folder.iterdir()))
        (folder / CHECKSUMS_FILE).write_text(sums, encoding="utf-8")
    return advice.format(name=target.name, path=target)
