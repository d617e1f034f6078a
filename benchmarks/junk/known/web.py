"""What web pages and their collectors leave behind."""

import base64
import html
import json
import string
import urllib.parse

import yaml

from benchmarks.junk.material import Family, Material, fill

_NOTICES = {
    "en": [
        "We use cookies to improve your experience and to show personalised ads.",
        "By choosing Accept all you agree to our privacy policy.",
        "Sorry, the page you are looking for could not be found.",
        "Subscribe now to continue reading this story.",
        "Already a subscriber? Log in to your account.",
        "Please enable JavaScript and disable your ad blocker.",
    ],
    "de": [
        "Wir verwenden Cookies, um Inhalte und Werbung anzupassen.",
        "Sie können Ihre Einwilligung jederzeit widerrufen.",
        "Die gesuchte Seite wurde leider nicht gefunden.",
        "Jetzt weiterlesen mit dem Digital-Abo, monatlich kündbar.",
        "Sie sind bereits Abonnent? Dann melden Sie sich an.",
    ],
    "fr": [
        "Nous utilisons des cookies pour mesurer l'audience.",
        "Cet article est réservé aux abonnés.",
        "Déjà abonné ? Connectez-vous pour lire la suite.",
        "La page que vous cherchez n'existe plus.",
        "Veuillez activer JavaScript dans votre navigateur.",
    ],
    "ja": [
        "お探しのページは見つかりませんでした。",
        "この記事は有料会員限定です。",
        "続きをお読みいただくには会員登録が必要です。",
        "当サイトはCookieを使用しています。",
        "アクセスが集中しております。しばらくしてから再度お試しください。",
    ],
}
_LOREM = [
    "lorem",
    "ipsum",
    "dolor",
    "sit",
    "amet",
    "consectetur",
    "adipiscing",
    "elit",
    "sed",
    "do",
    "eiusmod",
    "tempor",
    "incididunt",
    "ut",
    "labore",
    "et",
    "dolore",
    "magna",
    "aliqua",
    "enim",
    "ad",
    "minim",
    "veniam",
    "quis",
    "nostrud",
    "exercitation",
    "ullamco",
    "laboris",
    "nisi",
    "aliquip",
    "ex",
    "ea",
    "commodo",
    "consequat",
]


def _php(value: object) -> str:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return f"a:{len(value)}:{{{''.join(_php(key) + _php(item) for key, item in items)}}}"
    return f"i:{value};" if isinstance(value, int) else f's:{len(str(value))}:"{value}";'


def _script(m: Material) -> str:
    a, b, c = m.name(), m.name(), m.name()
    return m.rng.choice(
        [
            f"function {a}({b}, {c}) {{\n  if (!{b}) {{\n    return null;\n  }}\n  return {b}.{c} + {m.number()};\n}}",
            f"var {a} = document.getElementById('{b}');",
            f"window.{a} = window.{a} || [];\nwindow.{a}.push({{ {b}: {m.number()} }});",
        ]
    )


def _style(m: Material) -> str:
    return f".{m.name()} a {{\n  color: #{m.hex(6)};\n  margin: 0 {m.number(40)}px;\n  display: block;\n}}"


def _sentence(m: Material, words: list[str]) -> str:
    return " ".join(words).capitalize() + "."


def _shuffled(m: Material) -> str:
    words = m.words(60)
    m.rng.shuffle(words)
    return " ".join(words)


def _gibberish(m: Material) -> str:
    return "".join(m.rng.choices(string.ascii_lowercase, k=m.rng.randint(2, 9)))


def _menu_item(m: Material) -> str:
    return m.rng.choice([word for word in m.words(40) if word.isalpha() and len(word) > 4] or [m.name()]).title()


FAMILIES: dict[str, Family] = {
    "JSON": lambda m, size: fill(size, lambda: json.dumps(m.tree(), ensure_ascii=False), ", "),
    "indented JSON": lambda m, size: fill(size, lambda: json.dumps(m.tree(), indent=2, ensure_ascii=False), "\n"),
    "escaped JSON": lambda m, size: json.dumps(fill(size, lambda: json.dumps(m.tree()), ",")),
    "Python repr": lambda m, size: fill(size, lambda: repr(m.tree()), ", "),
    "PHP serialize": lambda m, size: fill(size, lambda: _php(m.tree()), ""),
    "YAML": lambda m, size: fill(size, lambda: yaml.safe_dump(m.tree(), allow_unicode=True), ""),
    "JavaScript": lambda m, size: fill(size, lambda: _script(m), "\n"),
    "minified JavaScript": lambda m, size: "".join(fill(size, lambda: _script(m), ";").split()),
    "CSS": lambda m, size: fill(size, lambda: _style(m), "\n"),
    "escaped HTML": lambda m, size: html.escape(
        fill(size, lambda: f'<div class="{m.name()}"><a href="{m.url()}">{m.phrase()}</a></div>', "\n")
    ),
    "Base64": lambda m, size: base64.encodebytes(m.rng.randbytes(size * 3 // 4)).decode(),
    "hex dump": lambda m, size: fill(size, lambda: m.rng.randbytes(16).hex(" "), "\n"),
    "percent-encoding": lambda m, size: urllib.parse.quote(m.prose(size * 2 // 3)),
    "access log": lambda m, size: fill(
        size,
        lambda: (
            f"10.0.{m.number(255)}.{m.number(255)} - - [0{m.number(9)}/Mar/2024:10:{10 + m.number(49)}:11 +0000] "
            f'"GET /{m.name()}/{m.number()} HTTP/1.1" 200 {m.number()}'
        ),
        "\n",
    ),
    "Java stack trace": lambda m, size: fill(
        size, lambda: f"at org.{m.name()}.{m.name().title()}.{m.name()}({m.name().title()}.java:{m.number()})", "\n"
    ),
    "CSV rows": lambda m, size: fill(size, lambda: f"{m.number()},{m.name()},{m.number()}.5,{m.hex(6)},true", "\n"),
    "list of links": lambda m, size: fill(size, m.url, "\n"),
    "sentence loop": lambda m, size: (lambda line: fill(size, lambda: line, " "))(m.phrase(max(3, size // 400)) + "."),
    "mojibake": lambda m, size: m.prose(size, "fr" if m.lang == "en" else None).encode().decode("cp1252", "replace"),
    "binary": lambda m, size: m.rng.randbytes(size).decode("latin-1"),
    "wrong language": lambda m, size: m.prose(size, "de" if m.lang == "en" else "en"),
    "lorem ipsum": lambda m, size: fill(size, lambda: _sentence(m, m.rng.choices(_LOREM, k=10)), " "),
    "random letters": lambda m, size: fill(size, lambda: _sentence(m, [_gibberish(m) for _ in range(10)]), " "),
    "shuffled words": lambda m, size: fill(size, lambda: _shuffled(m), " "),
    "menu": lambda m, size: fill(size, lambda: _menu_item(m), m.rng.choice(["\n", " | ", " "])),
    "notice": lambda m, size: fill(min(size, 1500), lambda: m.rng.choice(_NOTICES[m.lang]), " "),
    "cut off": lambda m, size: m.prose(8 * size)[: 255 if size < 1000 else 4000],
}
