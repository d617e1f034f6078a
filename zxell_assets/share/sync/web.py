"""A folder on any web server, for reading."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.client import HTTPException
from typing import IO
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from zxell_model.errors import BadInput, ZxellError

TOKEN_VARIABLE = "ZXELL_SYNC_TOKEN"
_TIMEOUT_SECONDS = 60
_SKIPPED_AT_ONCE = 1 << 20


class WebFolder:
    def __init__(self, address: str) -> None:
        parts, self._token = urlsplit(address), os.environ.get(TOKEN_VARIABLE, "").strip()
        if "@" in parts.netloc or parts.query:
            raise BadInput(f"Give the folder's address without a password or query, and a token in {TOKEN_VARIABLE}.")
        if not (self._token.isascii() and self._token.isprintable()):
            raise BadInput(f"{TOKEN_VARIABLE} holds characters that an HTTP header cannot.")
        self.address = address.rstrip("/")

    @contextmanager
    def read(self, name: str, offset: int = 0) -> Iterator[IO[bytes]]:
        request = Request(f"{self.address}/{name}", headers={"Range": f"bytes={offset}-"} if offset else {})
        if self._token:
            # A redirect may lead to another host, which must not learn the token.
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                unwanted = 0 if response.status == HTTPStatus.PARTIAL_CONTENT else offset
                while unwanted and (skipped := response.read(min(unwanted, _SKIPPED_AT_ONCE))):
                    unwanted -= len(skipped)
                yield response
        except HTTPError as error:
            if error.code == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(request.full_url) from None
            if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                raise BadInput(
                    f"{request.full_url} answered {error.code}. Put its token in {TOKEN_VARIABLE}."
                ) from None
            raise ZxellError(f"{request.full_url} answered {error.code} {error.reason}.") from None
        except (URLError, HTTPException, ConnectionError, TimeoutError) as error:
            raise ZxellError(f"{request.full_url} cannot be read: {getattr(error, 'reason', error)}") from None
