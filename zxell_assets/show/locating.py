"""Between a text and its place in the shards.

Both ways compare tokens and never count positions, so they hold when the shards are older than the articles.
"""

import mmap
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zxell_assets.project.folder import Project
from zxell_assets.show.folders import ShardFolder
from zxell_assets.show.peeking import Pick
from zxell_assets.store.manifests import read_manifest
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.layout import home_shards
from zxell_model.errors import BadInput
from zxell_model.tokenizing import encode


class Place(NamedTuple):
    shard: str
    offset: int
    tokens: int


class ProjectShards:
    """The shards of the latest attempt: in data/shards once they are certified, and until then in the store."""

    def __init__(self, project: Project) -> None:
        self.project, self.manifest = project, read_manifest(store_of(project), "tokenized_shards")

    @cached_property
    def folder(self) -> ShardFolder:
        if self.manifest is None:
            raise BadInput("There are no shards yet. `zxell run` builds them, and `zxell trace ID` shows any article.")
        index, folder = read_manifest(store_of(self.project), "shard_index", last_passed=True), self.project.shards_dir
        if not (index and index.inputs["tokenized_shards"] == self.manifest.content):
            folder = store_of(self.project).path_of(self.manifest.files["tokenizer"][0]).parent
        # While shards are rewritten, the tokenizer beside them may be the next one.
        beside = (
            (folder / Path(self.manifest.files["tokenizer"][0].path).name).relative_to(self.project.data).as_posix()
        )
        if not store_of(self.project).intact(self.manifest.files["tokenizer"][0]._replace(path=beside)):
            raise BadInput("The shards are being rebuilt, or their tokenizer is damaged. Finish with: zxell run")
        return ShardFolder.open(folder, languages=self.manifest.facts["_languages"])

    def named(self, wanted: str | None) -> list[str]:
        """Leaves out the files of an earlier build, which another tokenizer may have encoded."""
        names = [name for name in self.folder.named(wanted) if self.manifest and name in self.manifest.files]
        if not names:
            raise BadInput(f"{wanted or 'Every shard'} is left from an earlier build. Run: zxell run")
        return names

    def article_at(self, name: str, offset: int) -> Pick:
        shard = self.folder.shard(name)
        if not 0 <= offset < len(shard.tokens):
            raise BadInput(f"{name} has {len(shard.tokens):,} tokens, so there is no offset {offset:,}.")
        return Pick(shard, int(np.searchsorted(shard.ends, offset, side="right")))

    def hashes_of(self, tokens: NDArray[np.uint16]) -> list[int]:
        """Of the texts that were encoded to these tokens. Only a lossy tokenizer gives several."""
        assert self.manifest
        store, files, wanted, hashes = store_of(self.project), self.manifest.files, tokens.tobytes(), []
        for part, stored in zip(files["tokens"], files["token_tables"], strict=True):
            table = store.read_table(stored, ["text_hash", "tokens"])
            counts = table["tokens"].to_numpy()
            ends = np.cumsum(counts, dtype=np.int64)
            with store.path_of(part).open("rb", buffering=0) as file:
                for row in np.flatnonzero(counts == len(tokens)).tolist():
                    file.seek((ends[row] - len(tokens)) * tokens.itemsize)
                    if file.read(len(wanted)) == wanted:
                        hashes.append(table["text_hash"][row].as_py())
        return hashes

    def place_of(self, text: str, text_hash: int, split: str | None) -> Place | None:
        """Looks in `split` first."""
        if self.manifest is None:
            return None
        tokens = np.array([self.folder.eos, *encode(self.folder.processor, text), self.folder.eos], self.folder.dtype)
        names = [name for name in self.folder.present if name in self.manifest.files]
        count = self.project.settings.shards.train
        likely = {f"train_{home_shards(np.array([text_hash], np.uint64), count)[0]:03}"}
        likely |= set(sorted(name for name in names if name.startswith("train"))[count:])
        for name in sorted(names, key=lambda name: (not name.startswith(split or "train"), name not in likely)):
            if (at := self._search(name, tokens)) is not None:
                return Place(name, at, len(tokens) - 1)
        return None

    def _search(self, name: str, tokens: NDArray[np.uint16]) -> int | None:
        """`tokens` has an EOS at both ends, so that the tail of a longer article does not match."""
        path, wanted, width = self.folder.file(name), tokens.tobytes(), tokens.itemsize
        if not path.stat().st_size:
            return None
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content[: len(wanted) - width] == wanted[width:]:
                return 0
            at = content.find(wanted)
            while at > 0 and at % width:
                at = content.find(wanted, at + 1)
        return at // width + 1 if at >= 0 else None
