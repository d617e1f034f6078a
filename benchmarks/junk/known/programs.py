"""What programs print."""

import codecs
import quopri
import uuid

from benchmarks.junk.material import Family, Material, fill

_EMOJI = "😀😂🔥👍🎉💯🙏✨❤️👀🚀⭐"
_BLOCKED = {
    "en": [
        "Checking if the site connection is secure.",
        "This process is automatic and you will be redirected shortly.",
        "Why have I been blocked? This website is using a security service to protect itself.",
        "Press and hold the button to confirm you are a human.",
    ],
    "de": [
        "Die Verbindung wird überprüft, bitte warten Sie einen Moment.",
        "Dieser Inhalt ist in Ihrer Region leider nicht verfügbar.",
        "Bitte bestätigen Sie, dass Sie kein Roboter sind.",
    ],
    "fr": [
        "Vérification de la sécurité de votre connexion en cours.",
        "Ce contenu n'est pas disponible dans votre pays.",
        "Merci de confirmer que vous n'êtes pas un robot.",
    ],
    "ja": [
        "接続の安全性を確認しています。",
        "お住まいの地域ではご覧いただけません。",
        "ロボットではないことを確認してください。",
    ],
}


def _event(m: Material) -> str:
    return (
        f"BEGIN:VEVENT\nUID:{m.hex(20)}@example.org\nDTSTART:20240{1 + m.number(9)}11T0{m.number(9)}0000Z\n"
        f"SUMMARY:{m.phrase()}\nSTATUS:CONFIRMED\nEND:VEVENT"
    )


def _frame(m: Material) -> str:
    call = f"{m.name()} = self.{m.name()}({m.name()})"
    return f'  File "/srv/app/{m.name()}/{m.name()}.py", line {m.number()}, in {m.name()}\n    {call}'


def _print_r(m: Material) -> str:
    return "Array\n(\n" + "".join(f"    [{m.name()}] => {m.phrase(2)}\n" for _ in range(5)) + ")"


FAMILIES: dict[str, Family] = {
    "PHP print_r": lambda m, size: fill(size, lambda: _print_r(m), "\n"),
    "Go structs": lambda m, size: fill(
        size, lambda: f"&{{ID:{m.number()} {m.name().title()}:{m.phrase(2)} Tags:[{m.name()}] Next:<nil>}}", " "
    ),
    "S-expressions": lambda m, size: fill(
        size, lambda: f'({m.name()} (:{m.name()} {m.number()}) (:{m.name()} "{m.phrase(2)}") nil)', " "
    ),
    "SQL inserts": lambda m, size: fill(
        size, lambda: f"INSERT INTO `{m.name()}` VALUES ({m.number()},'{m.phrase(3)}',NULL,'{m.hex(8)}');", "\n"
    ),
    "iCalendar": lambda m, size: fill(size, lambda: _event(m), "\n"),
    "Python traceback": lambda m, size: "Traceback (most recent call last):\n" + fill(size, lambda: _frame(m), "\n"),
    "SVG path": lambda m, size: fill(
        size, lambda: f"{m.rng.choice('MLCcl')}{m.number(500)}.{m.number(99)} {m.number(500)}.{m.number(9)}", " "
    ),
    "UUIDs": lambda m, size: fill(size, lambda: str(uuid.UUID(bytes=m.rng.randbytes(16))), " "),
    "quoted-printable": lambda m, size: quopri.encodestring(m.prose(size // 2, "ja").encode()).decode(),
    "RTF": lambda m, size: fill(size, lambda: rf"{{\pard\f{m.number(4)}\fs24 {m.phrase(3)}\par}}", "\n"),
    "ROT13": lambda m, size: codecs.encode(m.prose(size, "en"), "rot13"),
    "emoji spam": lambda m, size: fill(size, lambda: "".join(m.rng.choices(_EMOJI, k=m.rng.randint(1, 6))), " "),
    "Shift_JIS mojibake": lambda m, size: m.prose(size, "ja").encode("cp932", "ignore").decode("mac_roman"),
    "bot-check notice": lambda m, size: fill(min(size, 600), lambda: m.rng.choice(_BLOCKED[m.lang]), " "),
}
