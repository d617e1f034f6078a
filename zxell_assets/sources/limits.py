"""Bounds on input, far above real use. docs/sources.md lists them."""

MB = 1 << 20

ARTICLE_BYTES = 32 * MB
# One line, row or feed as it is stored. Escapes can make it several times the size of its text.
RECORD_BYTES = 128 * MB
# Parsers take far more, but Arrow overflows the stack on what they give back.
NESTING = 500
# Text shrinks 3 to 30 times. The allowance lets small, repetitive files through.
EXPANSION = 500
EXPANSION_ALLOWANCE = 64 * MB
