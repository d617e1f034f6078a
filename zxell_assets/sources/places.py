"""Sources that are elsewhere: s3://, hf:// and whatever else fsspec knows. Logins come from the environment."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from zxell_assets.project.source_settings import SourceSettings
from zxell_assets.sources.choosing import Role, chosen_among, common_folder, format_for, unknown_format
from zxell_assets.sources.formats import companions_of, read_instead
from zxell_assets.sources.listing import Listing
from zxell_assets.sources.reading import Item, Origin, Reading, refusal
from zxell_assets.sources.values import raw_excerpt
from zxell_model.errors import BadInput

# Whichever of these a place gives changes with the file.
_STAMPS = ("ETag", "etag", "blob_id", "md5Hash", "mtime", "LastModified", "last_modified", "Last-Modified")


def list_place(source: SourceSettings, url: str) -> Listing:
    scheme = url.partition("://")[0]
    with _opened(url) as (system, path):
        is_glob = any(character in path for character in "*?[")
        roots = system.glob(path, detail=True) if is_glob else {path: system.info(path)}
        found: dict[str, Any] = {}
        for root, facts in roots.items():
            found |= system.find(root, detail=True) if facts["type"] == "directory" else {root: facts}
    is_one_file = list(found) == [path]
    top = common_folder([path.rstrip("/") + "/", *found])
    roles = (
        {path: Role.DATA} if is_one_file else chosen_among({name: found[name]["size"] for name in found}, top, source)
    )
    formats = {name: format_for(name, role, source) for name, role in roles.items() if role != Role.IGNORED}
    companions = {other for name, format in formats.items() if format for other in companions_of(name, format)}
    files = []
    for name in (name for name in formats if name not in companions):
        address, format = name if "://" in name else f"{scheme}://{name}", formats[name]
        if format is None:
            raise unknown_format(address)
        stamps = [_stamp(found[each]) for each in (name, *companions_of(name, format)) if each in found]
        stamp = None if None in stamps else repr(stamps)
        files.append(Origin(address, address, format, found[name]["size"] or 1, stamp, roles[name] == Role.STRAY))
    if not files:
        raise refusal(url, "there are no data files here", 'path = "a file, folder or glob that has articles"')
    return Listing(files, [name for name, role in roles.items() if role == Role.IGNORED])


def read_fetched(reading: Reading) -> Iterator[Item]:
    """Parquet and databases are read by seeking, so a file is fetched whole, and deleted once it is read."""
    origin = reading.origin
    with TemporaryDirectory(prefix="zxell-") as folder:
        with _opened(origin.path) as (system, path):
            for each in (path, *filter(system.exists, companions_of(path, origin.format))):
                with system.open(each, "rb") as remote, Path(folder, each.rpartition("/")[2]).open("wb") as local:
                    shutil.copyfileobj(remote, local, 1 << 23)
        copy = Path(folder, path.rpartition("/")[2])
        yield from read_instead(reading, origin._replace(path=str(copy), size=copy.stat().st_size))


def _stamp(facts: dict[str, Any]) -> str | None:
    return next((f"{facts['size']} {facts[key]}" for key in _STAMPS if facts.get(key)), None)


@contextmanager
def _opened(url: str) -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        yield (
            (_s3(), url[len("s3://") :].rstrip("/"))
            if url.startswith("s3://")
            else fsspec.url_to_fs(url, skip_instance_cache=True)
        )
    except ImportError as error:
        raise BadInput(f"{url}: {error}") from None
    except FileNotFoundError:
        raise refusal(url, "there is no such file or folder", 'path = "where it is now"') from None
    except BadInput:
        raise
    except Exception as error:  # Each place has errors of its own.
        cause = f"it cannot be read ({type(error).__name__}: {raw_excerpt(str(error))})"
        raise refusal(url, cause, 'path = "a place that the logins in the environment may read"') from None


def _s3() -> Any:
    """Arrow's, since s3fs would hold back the library that `zxell sync` uses."""
    from fsspec.implementations.arrow import ArrowFSWrapper
    from pyarrow.fs import S3FileSystem

    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    return ArrowFSWrapper(S3FileSystem(endpoint_override=endpoint, region=region))
