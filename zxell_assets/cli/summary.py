"""What a run closes with."""

from zxell_assets.cli.terminal import say, show_table
from zxell_assets.project.folder import Project
from zxell_assets.show.report.figures import bytes_by_source, funnel, kinds_of_sources, tokens_by_language
from zxell_assets.store.certificates import latest_attempts
from zxell_assets.store.parts import store_of


def show_summary(project: Project, rebuilt: dict[str, bool]) -> None:
    chain = latest_attempts(project)
    built = [asset for asset, was_rebuilt in rebuilt.items() if was_rebuilt]
    say(f"\nBuilt: {', '.join(built)}" if built else "Everything is up to date; nothing was rebuilt.", "bold green")
    for asset in (asset for asset in rebuilt if asset in chain):
        for check in chain[asset].warnings:
            say(f"Warning from {check.name}: {check.message if rebuilt[asset] else check.headline}", "yellow")
    sections = {
        "Sources": kinds_of_sources(chain),
        "Articles": funnel(chain),
        "Bytes": bytes_by_source(chain),
        "Tokens": tokens_by_language(chain),
    }
    places = {"database": project.catalog, "report": project.report}
    if "shard_index" in chain:
        places["shards"] = project.shards_dir
    if model := chain.get("s_baseline_checkpoint"):
        sections["Perplexity"] = model.facts["perplexities"]
        places["checkpoint"] = store_of(project).path_of(model.files["checkpoint"][0])
    if filtered := chain.get("filtered_translations"):
        sections["Translations"] = filtered.facts["splits"]
    if table := chain.get("ablation_table"):
        sections[f"Ablations, on {table.facts['_measured_on']}"] = table.facts["ablations"]
    for title, rows in sections.items():
        if rows:
            say(f"\n{title}", "bold")
            show_table(rows)
    if ignored := "raw_articles" in chain and chain["raw_articles"].facts.get("ignored_files"):
        say(f"\nNot data, so ignored: {ignored}")
    say("\nFiles", "bold")
    for name, path in places.items():
        if path.exists():
            say(f"  {name:11}{path}")
