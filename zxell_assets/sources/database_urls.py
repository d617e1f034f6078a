"""Sources given by `url`. A password stays inside this module and the driver."""

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.formats import FORMATS
from zxell_assets.sources.listing import Listing, list_files
from zxell_assets.sources.reading import Origin, Reading, refusal
from zxell_model.errors import BadInput

EXAMPLE = 'url = "postgresql://reader:${DB_PASSWORD}@localhost/news" (or mysql://, sqlite:///, duckdb:///)'
VARIABLE = re.compile(r"\$\{(\w+)\}")
# The login reaches to the last @ before any ?option=, so that no part of a password is taken for the host.
URL = re.compile(
    r"(?s)(?P<scheme>\w+)(?:\+\w+)?://(?:(?P<login>(?:(?!\?[a-z_]{4,}=).)*)@)?(?P<place>[^?]*)(?P<options>\?.*)?"
)


def list_database(source: SourceSettings, project_folder: Path) -> Listing:
    written = source.url or ""
    # The variables are needed only to connect, unless one of them holds the whole url.
    url = URL.fullmatch(written) or URL.fullmatch(_expanded(written, "database"))
    if url is None:
        raise refusal("database", "its url cannot be understood", EXAMPLE)
    scheme = url["scheme"].lower()
    if scheme in ("sqlite", "duckdb"):
        path = _expanded(url.string.partition("://")[2].removeprefix("/"), scheme)
        return list_files(source.model_copy(update={"format": scheme}), path, project_folder)
    format = next((name for name, format in FORMATS.items() if scheme in format.schemes), None)
    if format is None:
        raise refusal("database", f"{scheme}:// is not a kind of database that can be read", EXAMPLE)
    return Listing([Origin(f"{scheme}://{url['place']}", "", format, 0, None)], [])


def connection_url(reading: Reading) -> str:
    """The url with its variables filled in, and its login escaped as urls need."""
    written, name = reading.settings.url or "", reading.origin.name
    url = URL.fullmatch(written) or URL.fullmatch(_expanded(written, name))
    assert url is not None
    user, colon, password = (url["login"] or "").partition(":")
    user, password = (_expanded(quote(part, safe="%${}"), name, escape=True) for part in (user, password))
    login = f"{user}{colon}{password}@" if url["login"] else ""
    options = _expanded(url["options"] or "", name, escape=True)
    return f"{reading.origin.format}://{login}{_expanded(url['place'], name)}{options}"


def server_refusal(reading: Reading, error: Exception, setting: str) -> BadInput:
    message = " ".join(str(error).split())
    for secret in re.findall(r"://[^:@]*:([^@]+)@|password=([^&]+)", connection_url(reading)):
        for spelling in {"".join(secret), unquote("".join(secret))}:
            message = message.replace(spelling, "***")
    return reading.refusal(message.rstrip("."), setting)


def _expanded(text: str, name: str, escape: bool = False) -> str:
    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise BadInput(f"{name}: its url in zxell.toml uses {variable[0]}, which is not set in the environment")
        return quote(os.environ[variable[1]], safe="") if escape else os.environ[variable[1]]

    return VARIABLE.sub(value, text)
