"""A shard folder for the arms that choose their translations: the project's shards, and one more for each grade.

Each grade is a language of its own there, so that an arm is no more than a set of language weights.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zxell_assets.project.folder import Project
from zxell_assets.project.translate_settings import STRICTNESS
from zxell_assets.store.manifests import Manifest
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards.graded import graded_parts
from zxell_assets.tokens.shards.writing import PLACE, Places, write_shard_files
from zxell_assets.tokens.tokenizer.encoding import encoder_for
from zxell_model.corpus import Corpus, Tokens, open_corpus
from zxell_model.shard_format import TRANSLATED_SUFFIX, SourceLabel, write_index

GRADE_LABELS = [f"grade{grade}{TRANSLATED_SUFFIX}" for grade in range(len(STRICTNESS))]


def write_graded_shards(
    project: Project, filtered: Manifest, corpus: Corpus, folder: Path, *, at_random: bool
) -> Corpus:
    index, encoder, store = corpus.index, encoder_for(corpus.tokenizer), store_of(project)
    folder.mkdir()
    listed = (name for shard in index.shards for name in (shard.tokens_file, shard.langs_file, shard.sources_file))
    for name in (index.tokenizer_file, *listed):
        (folder / name).symlink_to(project.shards_dir / name)
    languages = [*index.languages, *GRADE_LABELS]
    sources = [*index.sources, SourceLabel(name=filtered.facts["label"], is_news=True)] if index.sources else []

    def windows(grade: int) -> Iterator[tuple[Places, Tokens]]:
        for part, rows, _ in graded_parts(store, filtered, grade, grade, at_random=at_random):
            (tokens, counts), places = encoder.encode(part.read(store, rows)), np.zeros(len(rows), PLACE)
            places["tokens"], places["lang"], places["source"] = (
                counts + 1,
                len(index.languages) + grade,
                len(index.sources),
            )
            yield places, np.insert(tokens[: counts.sum()], np.cumsum(counts), encoder.eos)

    graded = (
        write_shard_files(folder / f"train_grade{grade}.bin", windows(grade), languages, bool(sources))
        for grade in range(len(GRADE_LABELS))
    )
    shards = [*index.shards, *(record for record in graded if record.docs)]
    write_index(folder, index.model_copy(update={"shards": shards, "languages": languages, "sources": sources}))
    return open_corpus(folder)
