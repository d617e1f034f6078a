"""Which links name one article."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from zxell_assets.kernels.hashing import Hashes, hash_texts

_SCHEME = r"^\s*(?i:https?://(www\.)?)"
_TRACKING = r"[?&](utm_\w+|fbclid|gclid)=[^&#]*"
# A host alone, a front page, or a placeholder without a path, such as "n/a" or "#".
_NO_ARTICLE = r"(?i)^(n/a|[^/?]*(/+([a-z]{2}|[a-z]{2}-[a-z]{2}|news|home|feed|rss|(index|default)\.\w+))*[/#]*)$"


def link_hashes(urls: pa.ChunkedArray) -> Hashes:
    """Equal for spellings of one address; zero where a link cannot tell articles apart."""
    links = pc.replace_substring_regex(urls.fill_null(""), _SCHEME, "", max_replacements=1)
    if pc.any(pc.match_substring(links, "=")).as_py():
        links = pc.replace_substring_regex(links, _TRACKING, "")
    links = pc.ascii_rtrim(links, "/ \n\r\t")
    return np.where(pc.match_substring_regex(links, _NO_ARTICLE).to_numpy(), np.uint64(0), hash_texts(links))
