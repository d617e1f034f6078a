"""What the ending of a file's name says about its text."""

import re

COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4")


def _endings(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


MARKUP = _endings("md markdown mdx qmd rmd rst tex ltx adoc asciidoc org typ texi textile wiki")
PAGES = _endings("html htm xhtml")
PLAIN = _endings("txt text")
CODE = _endings(
    "py pyi pyx pxd c h cc cpp cxx hh hpp hxx cu cuh rs go java kt kts scala groovy cs fs vb swift m mm js mjs cjs jsx "
    "ts tsx vue svelte css scss sass less rb php pl pm lua r hs ml mli ex exs erl hrl clj cljs el lisp scm rkt dart "
    "zig nim d f f90 pas adb ads asm s v sv vhd sol lean proto cmake sh bash zsh fish csh ps1 bat tcl awk vim nix tf"
)
CONFIGURATION = _endings("toml yaml yml ini cfg")

# A longer one, or one with a space, is a part of the name.
_ENDING = re.compile(r"\.[a-z][a-z0-9]{0,9}\Z")


def ending_of(path: str) -> str:
    """In lower case, and behind any ending of compression. Empty where there is none."""
    name = path.lower()
    found = _ENDING.search(name.rpartition(".")[0] if name.endswith(COMPRESSED_SUFFIXES) else name)
    return found[0] if found else ""
