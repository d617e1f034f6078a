"""One grammar a language. Every sentence has an invented name or a number, so that none recurs like boilerplate."""

from zxell_assets.demo.languages import english, french, german, japanese

GRAMMARS = {"en": english.GRAMMAR, "de": german.GRAMMAR, "fr": french.GRAMMAR, "ja": japanese.GRAMMAR}
