"""Records, listings and garbled text."""

import base64
import textwrap
import zlib

from benchmarks.junk.material import Family, Material, fill

_OUTAGE = {
    "en": "Our servers are having a moment. The team has been notified and is on it. Incident number {}.",
    "de": "Hoppla, da ist etwas schiefgelaufen. Wir arbeiten bereits an einer Lösung. Vorgang {}.",
    "fr": "Oups, nos serveurs rencontrent un problème. Nos équipes sont mobilisées. Incident {}.",
    "ja": "ただいま障害が発生しております。復旧まで今しばらくお待ちください。受付番号{}。",
}


def _headers(m: Material) -> str:
    return (
        f"Content-Type: text/html; charset=utf-8\nX-{m.name().title()}-Id: {m.hex(16)}\n"
        f"Cache-Control: max-age={m.number()}, public\nSet-Cookie: {m.name()}={m.hex(12)}; Path=/"
    )


def _subtitle(m: Material) -> str:
    start = f"00:{10 + m.number(49)}:{10 + m.number(45)}"
    return f"{m.number(900)}\n{start},{100 + m.number(400)} --> {start},{500 + m.number(400)}\n{m.phrase(4)}"


def _pdf_object(m: Material) -> str:
    return (
        f"{m.number(99)} 0 obj\n<< /Type /{m.name().title()} /Length {m.number()} /Parent {m.number(9)} 0 R >>\nendobj"
    )


FAMILIES: dict[str, Family] = {
    "Java toString": lambda m, size: fill(
        size, lambda: f"{m.name().title()}({m.name()}={m.number()}, {m.name()}={m.phrase(2)}, {m.name()}=null)", ", "
    ),
    "protobuf text": lambda m, size: fill(
        size, lambda: f'{m.name()} {{\n  {m.name()}: "{m.phrase(3)}"\n  {m.name()}: {m.number()}\n}}', "\n"
    ),
    "INI file": lambda m, size: fill(
        size, lambda: f"[{m.name()}]\n{m.name()} = {m.number()}\n{m.name()} = {m.name()}\n{m.name()} = off", "\n"
    ),
    "Lua tables": lambda m, size: fill(
        size, lambda: f'{{ {m.name()} = "{m.phrase(2)}", [{m.number(9)}] = true }}', ", "
    ),
    "HTTP headers": lambda m, size: fill(size, lambda: _headers(m), "\n"),
    "subtitles": lambda m, size: fill(size, lambda: _subtitle(m), "\n"),
    "PDF objects": lambda m, size: fill(size, lambda: _pdf_object(m), "\n"),
    "wiki templates": lambda m, size: fill(
        size, lambda: f"{{{{{m.name()} |{m.name()}={m.phrase(2)} |{m.name()}=[[{m.phrase(1)}]]}}}}", " "
    ),
    "shortcodes": lambda m, size: fill(
        size, lambda: f'[vc_{m.name()} {m.name()}="{m.number()}"]{m.phrase(3)}[/vc_{m.name()}]', ""
    ),
    "Ascii85": lambda m, size: textwrap.fill(base64.a85encode(zlib.compress(m.prose(size * 2).encode())).decode(), 76),
    "embedding vector": lambda m, size: fill(size, lambda: f"{m.rng.gauss(0, 1):.6f}", ", "),
    "query strings": lambda m, size: fill(size, lambda: f"{m.name()}={m.hex(5)}", "&"),
    "file listing": lambda m, size: fill(
        size,
        lambda: f"-rw-r--r-- 1 web web {m.number()} Mar {m.number(28)} 10:{10 + m.number(49)} {m.name()}.php",
        "\n",
    ),
    "syslog": lambda m, size: fill(
        size, lambda: f"Mar 12 10:{10 + m.number(49)}:07 web{m.number(9)} app[{m.number()}]: {m.name()} failed", "\n"
    ),
    "spaced letters": lambda m, size: " ".join(m.prose(size // 2, "en").replace(" ", "").replace("\n", "")),
    "reversed text": lambda m, size: m.prose(size, "fr" if m.lang == "ja" else None)[::-1],
    "keyword stuffing": lambda m, size: fill(size, lambda: m.phrase(2).lower().strip(".,"), ", "),
    "UTF-16 mojibake": lambda m, size: m.prose(size * 2 // 3, "en").encode().decode("utf-16-le", "ignore"),
    "Cyrillic mojibake": lambda m, size: m.prose(size // 2, "ja").encode().decode("cp1251", "ignore"),
    "counting loop": lambda m, size: (lambda words: fill(size, lambda: f"{words} {m.number(99)}", "\n"))(m.phrase(5)),
    "outage notice": lambda m, size: _OUTAGE[m.lang].format(m.hex(8)),
}
