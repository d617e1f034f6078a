"""The families of junk that the detectors were tuned on."""

from benchmarks.junk.known import programs, records, web

FAMILIES = web.FAMILIES | programs.FAMILIES | records.FAMILIES
