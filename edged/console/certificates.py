"""The console's own certificate."""

import contextlib
import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from edged.host import files

_LIFE = timedelta(days=825)  # the longest that Apple's devices accept
_RENEWAL = timedelta(days=30)


def self_signed(path: Path, hosts: Sequence[str]) -> Path:
    """The file holds the key too. It is kept until the names change or its end is near."""
    names, now = x509.SubjectAlternativeName(map(_name, hosts)), datetime.now(UTC)
    with contextlib.suppress(FileNotFoundError, ValueError):
        old = x509.load_pem_x509_certificate(path.read_bytes())
        if old.not_valid_after_utc > now + _RENEWAL and names in (one.value for one in old.extensions):
            return path
    key, start = ec.generate_private_key(ec.SECP256R1()), now - timedelta(days=1)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "edged console")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + _LIFE)
        .add_extension(names, critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    files.write_private(path, certificate.public_bytes(pem) + private)
    return path


def fingerprint(path: Path) -> str:
    return x509.load_pem_x509_certificate(path.read_bytes()).fingerprint(hashes.SHA256()).hex(":")


def _name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host.encode("idna").decode())
