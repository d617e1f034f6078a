"""`shard_index`: the only list that training reads, written once the files themselves have passed."""

from collections.abc import Container
from contextlib import suppress

import numpy as np

from zxell_assets.project.folder import Project
from zxell_assets.project.wording import counted, excerpt, listed
from zxell_assets.project.workers import Task, run_all
from zxell_assets.store.articles import Articles
from zxell_assets.store.certificates import Chain
from zxell_assets.store.histograms import RATIO_BINS
from zxell_assets.store.manifests import Check, Outcome
from zxell_assets.store.parts import store_of
from zxell_assets.tokens.shards import audit
from zxell_assets.tokens.shards.coverage import check_coverage, uncovered_languages
from zxell_assets.tokens.shards.publishing import publish, working_folder
from zxell_assets.tokens.shards.reading import ShardFile
from zxell_assets.tokens.shards.withdrawal import members_of
from zxell_model.errors import Blocked
from zxell_model.files import sha256_of
from zxell_model.json_tokenizer import JsonTokenizer
from zxell_model.shard_format import INDEX_FILE, MAX_VOCAB_SIZE, SPLITS, ShardIndex, ShardRecord, read_index
from zxell_model.tokenizing import open_tokenizer


def index_shards(project: Project, upstream: Chain) -> Outcome:
    store, shards, gate = store_of(project), upstream["tokenized_shards"], project.settings.gate
    model = upstream["tokenizer"].files["model"][0]
    processor = open_tokenizer(store.read(model))
    is_json, is_wide = isinstance(processor, JsonTokenizer), processor.get_piece_size() > MAX_VOCAB_SIZE
    index = ShardIndex(
        format=2 if is_json or is_wide else 1,
        tokenizer_file="tokenizer.json" if is_json else "tokenizer.model",
        shards=[ShardRecord(**record) for record in shards.facts["_shards"].values()],
        languages=shards.facts["_languages"],
        vocab_size=processor.get_piece_size(),
        eos_id=processor.eos_id(),
        tokenizer_sha256=model.sha256,
        sources=shards.facts["_sources"],
    )
    articles, folder = Articles(store, upstream), working_folder(project)
    limit = audit.ratio_limit(gate, processor.get_piece_size())
    tasks = [
        Task(
            (folder / record.tokens_file, index.eos_id, index.languages, index.sources, index.token_type, limit),
            record.tokens,
        )
        for record in index.shards
    ]
    audits = run_all(project, "Checking shards", audit.audit_shard, tasks)
    groups = audit.group_articles(audits)
    corrupt = [found.name for found, record in zip(audits, index.shards, strict=True) if found.sha256 != record.sha256]
    for name in corrupt:
        store.damaged(shards.files[name][0])

    def describe(shard: audit.ShardAudit, number: int) -> str:
        file = ShardFile.open(folder / f"{shard.name}.bin", index.eos_id, index.languages, index.token_type)
        tokens = np.minimum(file.article(number)[:80], processor.get_piece_size() - 1)
        return excerpt(processor.decode(tokens.tolist()))

    advice = (
        "`zxell trace SHARD OFFSET` gives each one's id and channel. Leave them out with [[exclude]] in zxell.toml."
    )
    uncovered = uncovered_languages(articles, groups, processor, upstream["tokenizer"])
    checks = [
        _check_complete(shards.facts["_missing_partitions"], len(index.shards)),
        check_coverage(uncovered, is_ours=not project.settings.tokenizer.model),
        _check_hashes(corrupt, len(audits)),
        _check_language_mix(groups, shards.facts["_articles"]),
        *audit.check_tokens([group for group in groups if group.lang not in uncovered], gate, limit, describe, advice),
    ]
    facts = {
        **{f"{split}_tokens": sum(record.tokens for record in index.of_split(split)) for split in SPLITS},
        "shards": len(index.shards),
        "folder": "data/shards",
        "languages": audit.summary(groups),
        "_ratios": _ratio_histograms(audits),
        "_ratio_limit": limit,
        "_fingerprint": index.fingerprint,
        "_laid_out_for": [model.sha256, project.settings.shards.train],
        "_languages": index.languages,
        "_sources": shards.facts["_sources"],
    }
    if any(check.blocking and not check.passed for check in checks):
        _withdraw_if_at_fault(project, audits, limit, uncovered)
        return Outcome({}, facts, checks)
    own = [*shards.files["tokenizer"], *(stored for record in index.shards for stored in shards.files[record.stem])]
    published, path = publish(project, index, own), project.shards_dir / INDEX_FILE
    files = {
        "index": [store.adopt(path, sha256_of(path))],
        "shards": published,
        "layout": shards.files["layout"],
        "members": [store.put_table("members", members_of(articles))],
    }
    return Outcome(files, facts, checks)


def _withdraw_if_at_fault(
    project: Project, audits: list[audit.ShardAudit], limit: float, spared: Container[str]
) -> None:
    """The last good set stays through a block, unless its own shards fail the rules as they are now."""
    with suppress(Blocked):
        published = {record.sha256 for record in read_index(project.shards_dir).shards}
        groups = audit.group_articles([found for found in audits if found.sha256 in published])
        groups = [group for group in groups if group.lang not in spared]
        if not all(
            check.passed for check in audit.check_tokens(groups, project.settings.gate, limit, lambda *_: "", "")
        ):
            (project.shards_dir / INDEX_FILE).unlink()


def _check_complete(missing: list[str], shards: int) -> Check:
    message = f"All {counted(shards, 'shard')} are there."
    if missing:
        message = (
            f"{len(missing):,} of {shards + len(missing):,} shards are missing or out of date: {listed(missing)}.\n"
            "Backfill them, or run: zxell run --until shard_index"
        )
    return Check(name="complete_set", passed=not missing, message=message)


def _check_hashes(corrupt: list[str], shards: int) -> Check:
    message = f"Each of {counted(shards, 'shard')} reads back with the sha256 that it was written with."
    if corrupt:
        message = f"{listed(corrupt)}: not as written.\nThe next `zxell run` writes them again. Check the disk."
    return Check(name="sha256", passed=not corrupt, message=message)


def _check_language_mix(groups: list[audit.Group], planned: list[tuple[int, str, int]]) -> Check:
    expected = {(str(SPLITS[split]), lang): articles for split, lang, articles in planned}
    found = {(group.split, group.lang): len(group.lengths) for group in groups}
    lines = [
        f"{excerpt(lang)} in {split}: the shards hold {found.get((split, lang), 0):,} articles, "
        f"and the split has {expected.get((split, lang), 0):,}."
        for split, lang in sorted(expected | found)
        if expected.get((split, lang)) != found.get((split, lang))
    ]
    verdict = "In every language and split, the shards hold exactly the articles of split_boundaries."
    return Check(name="language_mix", passed=not lines, message="\n".join(lines) or verdict)


def _ratio_histograms(audits: list[audit.ShardAudit]) -> dict[str, list[int]]:
    ratios: dict[str, list[float]] = {}
    for lang, ratio in (sampled for shard in audits for sampled in shard.ratios):
        ratios.setdefault(lang, []).append(min(ratio, RATIO_BINS[-1]))
    return {lang: np.histogram(values, RATIO_BINS)[0].tolist() for lang, values in sorted(ratios.items())}
