"""The filters that are published for web text. They judge quality, which is no sign of a fault."""

from zxell_assets.steps.web import c4, fineweb, gopher

WEB_FILTERS = (c4.cut_policy_lines, gopher.repetition, gopher.quality, c4.detect, fineweb.detect)
