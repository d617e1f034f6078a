"""Families written after the detectors were frozen. No detector may be tuned on these: move one to `known` first."""

import base64
import html
import json
import pickle
import pprint
import urllib.parse

from benchmarks.junk.material import Family, Material, fill

_WALLS = {
    "en": "Quality journalism costs money. Become a member today and get full access to this and every story. "
    "Have an account? Sign in. Offer {} ends soon.",
    "de": "Guter Journalismus kostet Geld. Schließen Sie ein Abo ab und lesen Sie diesen und alle weiteren Artikel. "
    "Angebot {} gilt nur kurz.",
    "fr": "Une information de qualité a un prix. Profitez de notre offre d'abonnement "
    "pour accéder à tous nos articles. Code {}.",
    "ja": "ここから先は会員の方のみお読みいただけます。今なら初月無料でお申し込みいただけます。キャンペーン番号{}。",
}


def _var_dump(m: Material) -> str:
    entries = "".join(f'  ["{m.name()}"]=>\n  string({m.number(40)}) "{m.phrase(3)}"\n' for _ in range(3))
    return f"array(3) {{\n{entries}}}"


def _xml(m: Material) -> str:
    tag = m.name()
    return f'<ns:{tag} {m.name()}="{m.number()}"><ns:value>{m.phrase(2)}</ns:value></ns:{tag}>'


def _component(m: Material) -> str:
    return f"<{m.name().title()} {m.name()}={{{m.name()}}} onClick={{() => set{m.name().title()}({m.number()})}} />"


FAMILIES: dict[str, Family] = {
    "PHP var_dump": lambda m, size: fill(size, lambda: _var_dump(m), "\n"),
    "pretty Python": lambda m, size: fill(size, lambda: pprint.pformat(m.tree(), width=60), "\n"),
    "JSON in entities": lambda m, size: html.escape(html.escape(fill(size // 2, lambda: json.dumps(m.tree()), ","))),
    "JSON in a query": lambda m, size: urllib.parse.quote_plus(fill(size // 2, lambda: json.dumps(m.tree()), ",")),
    "JSON of paragraphs": lambda m, size: json.dumps(
        {"blocks": [{"kind": "p", "text": line} for line in m.prose(size).split("\n") if line]}, ensure_ascii=False
    ),
    "Clojure maps": lambda m, size: fill(
        size, lambda: f'{{:{m.name()} {m.number()} :{m.name()} "{m.phrase(2)}"}}', " "
    ),
    "Rust debug": lambda m, size: fill(
        size, lambda: f'{m.name().title()} {{ {m.name()}: Some("{m.phrase(2)}"), {m.name()}: None }}', ", "
    ),
    "TOML": lambda m, size: fill(
        size, lambda: f'[[{m.name()}]]\n{m.name()} = "{m.phrase(3)}"\nid = {m.number()}', "\n"
    ),
    "namespaced XML": lambda m, size: fill(size, lambda: _xml(m), "\n"),
    "JSX": lambda m, size: fill(size, lambda: _component(m), "\n"),
    "template tags": lambda m, size: fill(
        size, lambda: f"{{% if {m.name()} %}} {{{{ {m.name()}.{m.name()} }}}} {{% endif %}}", "\n"
    ),
    "utility classes": lambda m, size: fill(
        size, lambda: m.rng.choice(["flex", "md:hidden", f"px-{m.number(9)}", f"text-gray-{m.number(9)}00"]), " "
    ),
    "pickle": lambda m, size: fill(size, lambda: pickle.dumps(m.tree(), 0).decode("latin-1"), ""),
    "data URI": lambda m, size: "data:image/png;base64," + base64.b64encode(m.rng.randbytes(size * 3 // 4)).decode(),
    "web tokens": lambda m, size: fill(
        size, lambda: ".".join(base64.urlsafe_b64encode(m.rng.randbytes(30)).decode() for _ in range(3)), " "
    ),
    "Unicode escapes": lambda m, size: m.prose(size // 2, "ja").encode("unicode_escape").decode(),
    "bits": lambda m, size: fill(size, lambda: f"{m.number(256):08b}", " "),
    "tab-separated metrics": lambda m, size: fill(
        size, lambda: f"{1700000000 + m.number(10**6)}\t{m.name()}\t{m.rng.random():.4f}\tok", "\n"
    ),
    "key-value log": lambda m, size: fill(
        size, lambda: f'level=info {m.name()}={m.number()} msg="{m.name()} done" took={m.number(90)}ms', "\n"
    ),
    "LaTeX": lambda m, size: fill(size, lambda: rf"\{m.name()}{{{m.name()}}} $x_{m.number(9)}^2$ \\", " "),
    "word loop": lambda m, size: (lambda words: fill(size, lambda: m.rng.choice(words), " "))(m.words(3)),
    "kana mojibake": lambda m, size: m.prose(size, "ja").encode().decode("cp932", "ignore"),
    "DOS mojibake": lambda m, size: m.prose(size, "fr").encode().decode("cp437"),
    "question-mark mojibake": lambda m, size: m.prose(3 * size, "ja").encode("ascii", "replace").decode(),
    "membership notice": lambda m, size: _WALLS[m.lang].format(m.hex(6)),
}
