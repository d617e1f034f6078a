"""What one text says of its own kind. Most say nothing, and so count as news."""

import re

from zxell_assets.project.source_settings import Kind
from zxell_assets.sources.file_types import CODE, MARKUP

# Enough to get past a licence or a table of contents, and little enough to cost nothing beside reading.
OPENING = 6_000
PAGE_START = r"(?is)^\x{feff}?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype\s+html|html[\s>]|head[\s>]|body[\s>])"
"""For RE2, as Arrow runs it."""

# The longest reports of a newspaper stay below this, and a story or a chapter does not.
_BOOK_CHARACTERS = 25_000
# Verse and wrapped prose keep within a printed line.
_LONGEST_PRINTED_LINE = 100
# People wrap code, and programs that write it do not.
_LONGEST_LINE_OF_CODE = 200
# One line in four of a program declares, assigns or closes something. The rest is documentation and continued lines.
_CODE_LINE_SHARE = 0.25
_FEWEST_LINES_OF_CODE = 3
# One mark may be chance, as a line that starts with # in a post.
_FEWEST_MARKS = 2
# Of the characters that are not blank. Prose has 0.95, and logs and tables far less.
_LETTER_SHARE = 0.75
# Menus and lists of keywords have short lines too, but punctuation in hardly any.
_PUNCTUATED_LINE_SHARE = 0.4

_SERIALISED = re.compile(
    r"""\s*+(?:[\[{]\s*+)++(?:["'][^"'\n]{0,80}["']\s*+(?::|=>|,)|:\w++\s*+=>|[\d\]}][\d.]*+\s*+,)|\s*+<\?xml"""
    r"""|\s*+[aO]:\d++:[{"]|\s*+[Aa]rray\s*+\(\s*+\["""
)
_LINE_OF_CODE = re.compile(
    r"""(?mx) ^[ \t]*+ (?:
        (?:def|class|import|from|return|fn|func|function|let|const|var|pub|use|package|public|private|static|void
            |struct|typedef|if|elif|else|for|while|try|except|raise|with|assert|end)\b [^\n]*? (?<![.?!,]) $
        | \#[ ]*(?:include|define|if|endif) | @\w++ | [\w.\[\]]++ [ ]? [-+|:]?= [ ]? \S | [\w.]++ \( | [^\n]* [{};] $
        | (?<=[ \t]) [("'\[] [^\n]* [,(\[] $
    )"""
)
_COMMENT = re.compile(r"\s*+(?:#(?!#)|//|/\*)")
_MARK = re.compile(
    r"""(?mx)
    ^\#{1,6}[ ]\S | ^[ ]*```  | \]\([^\s)]+\) | ^\|.+\|$ | \*\*\w[^*\n]*\*\* | `[^`\n]+`        # Markdown
    | ^\.\.[ ][\w-]+:: | ^(?:={4,}|-{4,}|~{4,})$ | ::$ | ^={1,4}[ ]\w                          # reST, AsciiDoc
    | \\(?:begin|end|(?:sub)*section|label|frac|sqrt|sum|int|cdot|times|math\w+|boxed|emph|cite|ref|left|item)\b
    | \$[^$\n\d ][^$\n]{0,80}\$                                                                # LaTeX
    | [\d)][ ]?[-+*/x×÷][ ]?[$(]?[\d.]+\)?[ ]?=                                                # worked sums
    """
)
_PUNCTUATION = re.compile(r"[,.;:!?，。；！？、।،—]")
_SPEAKER = re.compile(r"(?m)^[^\W\d_][\w .'’-]{1,30}:\s")
# An interview in a newspaper has its speakers too, but in fewer of its lines.
_SPEAKER_LINE_SHARE = 0.6
_FEWEST_SPEECHES = 8


def evidence_of(opening: str, characters: int, ending: str, *, trusts_name: bool) -> Kind:
    """`ending` is that of the text's own file. In a row with a channel, link or date, the text must bear it out."""
    if _SERIALISED.match(opening):
        return "news"
    lines = [line for line in opening.splitlines() if line.strip()]
    marks = len(_MARK.findall(opening))
    if ending in MARKUP and (trusts_name or marks):
        return "markup"
    if ending in CODE and trusts_name:
        return "code"
    if _is_code(opening, lines):
        return "markup" if "\n```" in opening and ending not in CODE else "code"
    if marks >= _FEWEST_MARKS:
        return "markup"
    return "prose" if _is_prose(opening, lines, characters) else "news"


def _is_code(opening: str, lines: list[str]) -> bool:
    if 2 * sum(len(line) for line in lines if len(line) > _LONGEST_LINE_OF_CODE) > len(opening):
        return False
    others = sum(not _COMMENT.match(line) for line in lines)
    return len(_LINE_OF_CODE.findall(opening)) >= max(_FEWEST_LINES_OF_CODE, _CODE_LINE_SHARE * others)


def _is_prose(opening: str, lines: list[str], characters: int) -> bool:
    visible = "".join(opening.split())
    if len(re.sub(r"[\d!-/:-@\[-`{-~]", "", visible)) < _LETTER_SHARE * len(visible) or "</" in opening:
        return False
    if characters >= _BOOK_CHARACTERS:
        return True
    if len(_SPEAKER.findall(opening)) >= max(_FEWEST_SPEECHES, _SPEAKER_LINE_SHARE * len(lines)):
        return True
    is_printed = len(lines) > 1 and all(len(line) <= _LONGEST_PRINTED_LINE for line in lines[:-1])
    punctuated = sum(bool(_PUNCTUATION.search(line)) for line in lines)
    return is_printed and len(lines[-1]) <= _LONGEST_PRINTED_LINE and punctuated >= _PUNCTUATED_LINE_SHARE * len(lines)
