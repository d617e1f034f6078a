"""A prefix in an S3 bucket. Credentials and the endpoint come from where boto3 always looks."""

import hashlib
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

import boto3
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError, ParamValidationError

from zxell_model.errors import BadInput, ZxellError

_IN_MEMORY = 256_000_000


@dataclass(frozen=True)
class S3Folder:
    client: Any
    bucket: str
    prefix: str

    @classmethod
    @contextmanager
    def connect(cls, address: str) -> Iterator[Self]:
        bucket, _, prefix = address.removeprefix("s3://").partition("/")
        try:
            with closing(boto3.Session().client("s3")) as client:
                yield cls(client, bucket, f"{prefix.strip('/')}/".lstrip("/"))
        except (ClientError, BotoCoreError) as error:
            refused = isinstance(error, ClientError) and error.response["ResponseMetadata"]["HTTPStatusCode"] < 500
            mistaken = refused or isinstance(error, NoCredentialsError | ParamValidationError)
            raise (BadInput if mistaken else ZxellError)(f"{address}: {error}") from None

    @contextmanager
    def read(self, name: str, offset: int = 0) -> Iterator[IO[bytes]]:
        try:
            found = self.client.get_object(**self._key(name), **({"Range": f"bytes={offset}-"} if offset else {}))
        except self.client.exceptions.NoSuchKey:
            raise FileNotFoundError(name) from None
        with closing(found["Body"]) as body:
            yield body

    def sizes(self) -> dict[str, int]:
        listing = self.client.get_paginator("list_objects_v2")
        pages = listing.paginate(Bucket=self.bucket, Prefix=self.prefix, Delimiter="/")
        return {one["Key"].removeprefix(self.prefix): one["Size"] for page in pages for one in page.get("Contents", ())}

    def sha256(self, name: str) -> str:
        """S3 has it for an object that was written in one piece with this checksum. Any other is read back."""
        head = self.client.head_object(**self._key(name), ChecksumMode="ENABLED")
        if (checksum := head.get("ChecksumSHA256")) and "-" not in checksum + head["ETag"]:
            return b64decode(checksum).hex()
        digest = hashlib.sha256()
        with self.read(name) as body:
            while chunk := body.read(1 << 20):
                digest.update(chunk)
        return digest.hexdigest()

    def append(self, name: str, chunks: Iterator[bytes]) -> None:
        """An object arrives whole or not at all, so there is never a beginning to add to."""
        with SpooledTemporaryFile(_IN_MEMORY) as content:
            for chunk in chunks:
                content.write(chunk)
            content.seek(0)
            self.client.put_object(**self._key(name), Body=content, ChecksumAlgorithm="SHA256")

    def rename(self, name: str, new_name: str) -> None:
        # AWS carries the checksum over by itself, and R2 refuses to be asked for one.
        self.client.copy_object(**self._key(new_name), CopySource=self._key(name))
        self.remove([name])

    def remove(self, names: Sequence[str]) -> None:
        for name in names:
            self.client.delete_object(**self._key(name))

    def _key(self, name: str) -> dict[str, str]:
        return {"Bucket": self.bucket, "Key": self.prefix + name}
