"""The checks of `shard_index`, for shards that were made elsewhere."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from zxell_assets.project.folder import Progress
from zxell_assets.project.settings import GateSettings, validated
from zxell_assets.project.wording import counted, excerpt, listed
from zxell_assets.show.folders import ShardFolder
from zxell_assets.store.manifests import Check
from zxell_assets.tokens.shards import audit
from zxell_model.errors import BadInput
from zxell_model.overrides import apply_override
from zxell_model.shard_format import INDEX_FILE, SPLITS, TRANSLATED_SUFFIX, UNLABELLED, Split

# A smaller language may be left out of val and test on purpose.
_LEAST_SHARE_HELD_OUT = 0.01


class Audit(NamedTuple):
    summary: list[dict[str, object]]
    checks: list[Check]


def gate_with(overrides: list[str]) -> GateSettings:
    values: dict[str, Any] = {}
    for override in overrides:
        apply_override(values, override)
    if values.keys() - {"gate"}:
        raise BadInput("An audit takes only the keys of [gate], such as --set gate.max_length_gap=4.")
    return validated({"sources": [{"path": "."}], **values}, "--set").gate


def audit_folder(folder: ShardFolder, gate: GateSettings, progress: Progress) -> Audit:
    limit, audits = audit.ratio_limit(gate, folder.processor.get_piece_size()), []
    sizes = {name: folder.file(name).stat().st_size for name in folder.names}
    with progress("Checking shards", sum(sizes.values())) as advance:
        for name, size in sizes.items():
            sources = folder.index.sources if folder.index else []
            audits.append(
                audit.audit_shard(folder.file(name), folder.eos, folder.languages, sources, folder.dtype, limit)
            )
            advance(size)
    groups = audit.group_articles(audits)

    def describe(shard: audit.ShardAudit, number: int) -> str:
        return excerpt(folder.decode(folder.shard(shard.name).article(number)[:120]))

    advice = "To read them, run `zxell peek DIR` with --repetitive or --longest."
    checks = [
        *_check_listing(folder, audits),
        *_check_structure(folder, audits),
        *_check_languages(folder, audits),
        *audit.check_tokens(groups, gate, limit, describe, advice),
    ]
    return Audit(audit.summary(groups), checks)


def _check(name: str, problems: list[str], verdict: str) -> Check:
    return Check(name=name, passed=not problems, message="\n".join(problems) or verdict)


def _check_listing(folder: ShardFolder, audits: list[audit.ShardAudit]) -> Iterator[Check]:
    if folder.index:
        missing = [record.name for record in folder.index.shards if record.stem not in folder.present]
        problems = [f"{INDEX_FILE} lists what is not there: {listed(missing)}."] if missing else []
        yield _check("complete_set", problems, f"All {counted(len(audits), 'listed shard')} are there.")
        extra = sorted(set(folder.present) - set(folder.names))
        problems = [f"{listed(extra)}: not in {INDEX_FILE}, but a script that globs would train on them."]
        yield _check("no_leftovers", problems if extra else [], "There are no other shards.")
    hashes = {shard.name: shard.sha256 == record.sha256 for shard in audits if (record := folder.record(shard.name))}
    if hashes:
        corrupt = [name for name, same in hashes.items() if not same]
        problems = [f"{listed(corrupt)}: not the sha256 on record. Copy or build them again."] if corrupt else []
        yield _check("sha256", problems, f"Each of {counted(len(hashes), 'shard')} has the sha256 on record.")


def _check_structure(folder: ShardFolder, audits: list[audit.ShardAudit]) -> Iterator[Check]:
    pieces = folder.processor.get_piece_size()
    beyond = [shard.name for shard in audits if shard.highest_id >= pieces]
    problem = f"{listed(beyond)}: ids beyond the tokenizer's {pieces:,} pieces. It is another tokenizer, or no uint16."
    yield _check("ids_in_vocabulary", [problem] if beyond else [], f"Every id is below {pieces:,}.")

    empty = [shard.name for shard in audits if not len(shard.lengths) and not folder.record(shard.name)]
    problems = [f"{name} is empty." for name in empty]
    for shard in audits:
        if len(shard.lengths) == 1 and folder.shard(shard.name).tokens[-1] != folder.eos:
            problems.append(f"{shard.name} holds no id {folder.eos}. Name the id that ends an article with --eos.")
        elif len(shard.lengths) and (shard.lengths == 1).mean() > 0.5:
            problems.append(f"Most of {shard.name} is id {folder.eos}. It is padding, or the tokens are not uint16.")
    yield _check("articles_delimited", problems, f"Id {folder.eos} tells the articles apart.")


def _check_languages(folder: ShardFolder, audits: list[audit.ShardAudit]) -> Iterator[Check]:
    unlabelled = [shard.name for shard in audits if shard.languages == [UNLABELLED] and len(shard.lengths)]
    if unfit := [name for name in unlabelled if (folder.path / f"{name}.langs.u8").exists()]:
        problem = (
            f"{listed(unfit)}: the language file does not give each article one of {listed(folder.languages, 20)}. "
            "It is stale, or needs --languages."
        )
        yield _check("language_files", [problem], "")
    tokens = {split: _tokens_by_language(folder, audits, split) for split in SPLITS}
    least = _LEAST_SHARE_HELD_OUT * sum(tokens["train"].values())
    trained = [
        lang for lang, count in tokens["train"].items() if count >= least and not lang.endswith(TRANSLATED_SUFFIX)
    ]
    held_out = [split for split in SPLITS[1:] if tokens[split]]
    if trained and held_out:
        absent = {split: [lang for lang in trained if not tokens[split].get(lang)] for split in held_out}
        problems = [f"{split} has no {listed(langs)}, which train has." for split, langs in absent.items() if langs]
        yield _check("every_language_held_out", problems, f"Each language of train is in {' and '.join(held_out)}.")


def _tokens_by_language(folder: ShardFolder, audits: list[audit.ShardAudit], split: Split) -> dict[str, int]:
    """Empty unless a language file or a record tells it for every shard of the split."""
    tokens: dict[str, int] = {}
    for shard in (shard for shard in audits if shard.split == split):
        if shard.languages != [UNLABELLED]:
            own = {lang: int(shard.lengths[shard.labels == code].sum()) for code, lang in enumerate(shard.languages)}
        elif record := folder.record(shard.name):
            own = record.langs
        else:
            return {}
        tokens |= {lang: tokens.get(lang, 0) + count for lang, count in own.items() if count}
    return tokens
