"""The project's key: one file with which the coordinator and each machine prove themselves to the other, over TLS."""

import os
import ssl
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from zxell_model.errors import BadInput


def require_dask() -> None:
    if not (find_spec("distributed") and find_spec("cryptography")):
        raise BadInput('Training in rounds needs Dask: pip install "zxell[cluster]"')


def make_key(path: Path) -> None:
    """A private key, and a certificate that is its own authority."""
    require_dask()
    from cryptography import x509
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    key, now = Ed25519PrivateKey.generate(), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "zxell")])
    # A machine's clock may lag, and a key must not run out in the middle of a run.
    valid = (now - timedelta(days=365), now + timedelta(days=100 * 365))
    certificate = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *valid)
    pem = serialization.Encoding.PEM
    content = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content + certificate.sign(key, None).public_bytes(pem))
    except OSError as error:
        raise BadInput(f"No key was written to {path}: {error.strerror}.") from None


def security_of(key_file: str | Path | None) -> Any:
    require_dask()
    from distributed.security import Security

    if key_file is None:
        return Security(require_encryption=False)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(key_file)
    except OSError:
        raise BadInput(f"{key_file} is missing, or is no key. Make one: python -m zxell_model key FILE") from None
    roles = {f"tls_{role}_cert": str(key_file) for role in ("client", "scheduler", "worker")}
    return Security(require_encryption=True, tls_ca_file=str(key_file), **roles)
