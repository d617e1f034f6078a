"""`tokenizer`: trained once on the train split, or brought by the user, and then frozen."""

import os
from collections.abc import Container
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from zxell_assets.corpus.splits.boundaries import TRAIN
from zxell_assets.project.folder import Project
from zxell_assets.project.graph import lineage, tokenizer_path
from zxell_assets.project.wording import excerpt, listed
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain
from zxell_assets.store.manifests import Check, Manifest, Outcome, last_made_with
from zxell_assets.store.parts import Stored, store_of
from zxell_assets.tokens.tokenizer.training import balanced_sample, count_sample, train_model
from zxell_model.errors import BadInput
from zxell_model.files import sha256_of
from zxell_model.shard_format import INDEX_FILE, TOKENIZER_FILE, TOKENIZER_JSON
from zxell_model.tokenizing import Tokenizer, encode, file_name_of, open_tokenizer

_MEASURED_ARTICLES = 100


def make_tokenizer(project: Project, upstream: Chain, *, retrain: bool = False) -> Outcome:
    articles, settings = Articles(store_of(project), upstream), project.settings.tokenizer
    if settings.model:
        model = _brought(project, settings.model)
    elif not retrain and (frozen := _frozen(project)):
        model, last = frozen
        return Outcome({"model": [_stored(project, model)]}, last.facts, last.checks)
    else:
        rows = balanced_sample(articles, articles["split"] == TRAIN, settings.sample_megabytes * 1e6)
        words = count_sample(project, articles, rows)
        with project.progress("Training the tokenizer", 0):
            model = train_model(words, settings.vocab_size)
    processor = _load(model, settings.model or TOKENIZER_FILE)
    samples = sample_texts(articles)
    encoded = {lang: [encode(processor, text) for text in texts] for lang, texts in samples.items()}
    lossy = [lang for lang, texts in samples.items() if processor.decode(encoded[lang]) != texts]
    facts = {
        "vocab_size": processor.get_piece_size(),
        "origin": settings.model or "trained on a balanced sample of train",
        "languages": [_describe(processor, lang, texts, encoded[lang]) for lang, texts in samples.items()],
    }
    return Outcome({"model": [_stored(project, model)]}, facts, [_check_lossless(lossy, blocking=not settings.model)])


def _stored(project: Project, model: bytes) -> Stored:
    # Shards that another tokenizer encoded keep theirs beside them until they are rebuilt.
    if not (project.shards_dir / INDEX_FILE).exists():
        store_of(project).put_at(project.shards_dir / file_name_of(model), model)
    return store_of(project).put("tokenizer", ".model", model)


def sample_texts(
    articles: Articles, most: int = _MEASURED_ARTICLES, langs: Container[str] | None = None
) -> dict[str, list[str]]:
    """Some train articles of each language, from as few parts as will do."""
    train, samples = articles["split"] == TRAIN, {}
    for code, lang in enumerate(articles.langs.names):
        if (langs is None or lang in langs) and len(
            rows := np.flatnonzero(train & (articles.langs.codes == code))[:most]
        ):
            samples[lang] = [text[:10_000] for text in articles.texts(rows.tolist())]
    return samples


def _brought(project: Project, name: str) -> bytes:
    if path := tokenizer_path(project, name):
        return path.read_bytes()
    if frozen := _frozen(project):
        return frozen[0]
    if not find_spec("huggingface_hub"):
        raise BadInput(
            f'tokenizer.model: there is no file {name}. A name on the hub needs: pip install "zxell[tokenizers]"'
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, TOKENIZER_JSON)).read_bytes()
    except Exception as error:  # Each kind of connection has errors of its own.
        cause = excerpt(str(error).partition("\n")[0])
        raise BadInput(
            f"tokenizer.model: {name} is no file here, and the hub gave no tokenizer.json: {cause}"
        ) from None


def _frozen(project: Project) -> tuple[bytes, Manifest] | None:
    """The model that these settings last gave. Where the stored one is damaged, a copy keeps the ids as they were."""
    store = store_of(project)
    if last := last_made_with(store, "tokenizer", lineage(project)["tokenizer"].fingerprint(project)):
        stored = last.files["model"][0]
        for path in (store.path_of(stored), project.shards_dir / TOKENIZER_FILE):
            if path.is_file() and sha256_of(path) == stored.sha256:
                return path.read_bytes(), last
    return None


def _load(model: bytes, name: str) -> Tokenizer:
    try:
        processor = open_tokenizer(model)
    except RuntimeError, ValueError:
        raise BadInput(f"tokenizer.model: {name} is not a SentencePiece model or a tokenizer.json.") from None
    if processor.eos_id() < 0:
        raise BadInput(f"{name} has no EOS piece, which shards need between articles.")
    return processor


def _describe(processor: Tokenizer, lang: str, texts: list[str], ids: list[list[int]]) -> dict[str, object]:
    pieces = [processor.id_to_piece(number) for number in ids[0][:16]]
    return {
        "lang": lang,
        "characters_per_token": round(sum(map(len, texts)) / max(1, sum(map(len, ids))), 2),
        "example": excerpt(" | ".join(pieces), 200),
    }


def _check_lossless(lossy: list[str], *, blocking: bool) -> Check:
    message = "A sample of every language decodes back to the same text, newlines included."
    if lossy:
        message = (
            f"{listed(lossy)}: decoding does not give back the same text.\n"
            "Its normaliser changes characters or drops newlines. Unset tokenizer.model to train a lossless one."
        )
    return Check(name="lossless", passed=not lossy, blocking=blocking or not lossy, message=message)
