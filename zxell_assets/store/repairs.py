"""What the cleaner did to an article. The values are stored, so they never change."""

from enum import IntFlag


class Repair(IntFlag):
    RESCUED_DUMP = 1
    MARKUP = 2
    ENTITIES = 4
    REPEATED_HEADING = 8
    NO_BODY = 16
