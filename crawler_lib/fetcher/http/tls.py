"""TLS as a browser has it: its ciphers, and a chain that is completed from the addresses in its certificates."""

import contextlib
import os
import socket
import ssl
import threading
import warnings
from collections.abc import Callable
from functools import cache, lru_cache

import certifi
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from crawler_lib.web.urls import resolve

# Python's own list ends before RSA key exchange and SHA-1 MACs, which browsers still offer. Each of these has
# encryption and authentication.
_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:RSA+AESGCM:RSA+AES:DHE+AESGCM:DHE+AES:!aNULL:!eNULL:!PSK:!DSS:!AESCCM"
_SECURITY_LEVEL = 1  # level 2 refuses servers that sign their handshake with SHA-1, or have a 1024-bit DH group
_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it from Python 3.12 on
MISSING_ISSUER = (2, 20, 21)  # OpenSSL's codes
MAX_CERTIFICATES_PER_FILE = 8
_BAD_EXTENSION = (ValueError, x509.ExtensionNotFound, x509.DuplicateExtension, x509.UnsupportedGeneralNameType)


_MAKING_A_CONTEXT = threading.RLock()  # or each of a slot's first threads would make its own


def tls_context(ca_file: str | None, issuers: str = "") -> ssl.SSLContext:
    """A context that connections share, since loading the certificates costs more than a handshake.

    Of `issuers`, only those are loaded that a trusted authority has signed, and a chain still has to end at that one.
    """
    with _MAKING_A_CONTEXT:
        return _context(ca_file, issuers)


@lru_cache(maxsize=256)
def _context(ca_file: str | None, issuers: str) -> ssl.SSLContext:
    context = _with_browser_ciphers(ssl.create_default_context())
    context.set_alpn_protocols(["http/1.1"])
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # browsers accept many certificates that it refuses
    for bundle in filter(None, (certifi.where(), os.environ.get("REQUESTS_CA_BUNDLE"), ca_file)):
        if os.path.isdir(bundle):
            context.load_verify_locations(capath=bundle)
        else:
            context.load_verify_locations(bundle)
    if issuers and (signed := _signed_by_trusted(_certificates(issuers.encode()), ca_file)):
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(cadata=b"".join(one.public_bytes(Encoding.DER) for one in signed))
    return context


def issuer_url_at(sock: socket.socket, host: str) -> str | None:
    """Where the issuer of a server's certificate can be fetched. The handshake is unverified, and nothing is sent."""
    context = _with_browser_ciphers(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with context.wrap_socket(sock, server_hostname=host.strip("[]")) as secure:
        return next(filter(None, map(_issuer_url, _certificates(secure.getpeercert(binary_form=True) or b""))), None)


def as_pem(body: bytes) -> str:
    """The certificates in a file of DER, PEM or PKCS #7."""
    return "".join(one.public_bytes(Encoding.PEM).decode() for one in _certificates(body)[:MAX_CERTIFICATES_PER_FILE])


@lru_cache(maxsize=256)
def next_issuer_url(pem: str, ca_file: str | None) -> str | None:
    """The address of these certificates' issuer, unless a trusted authority has signed them."""
    certificates = _certificates(pem.encode())
    return (
        None if _signed_by_trusted(certificates, ca_file) else next(filter(None, map(_issuer_url, certificates)), None)
    )


def _with_browser_ciphers(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_ciphers(f"{_CIPHERS}:@SECLEVEL={_SECURITY_LEVEL}")
    context.options |= _LEGACY_SERVER_CONNECT
    return context


def _certificates(data: bytes) -> list[x509.Certificate]:
    readers: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
        lambda der: [x509.load_der_x509_certificate(der)],
        x509.load_pem_x509_certificates,
        pkcs7.load_der_pkcs7_certificates,
        pkcs7.load_pem_pkcs7_certificates,
    )
    for read in readers:
        with (
            contextlib.suppress(ValueError, UnsupportedAlgorithm, x509.InvalidVersion),
            warnings.catch_warnings(action="ignore"),
        ):
            return read(data)
    return []


def _issuer_url(certificate: x509.Certificate) -> str | None:
    with contextlib.suppress(*_BAD_EXTENSION):
        for access in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            is_issuer = access.access_method == AuthorityInformationAccessOID.CA_ISSUERS
            if is_issuer and (url := resolve(str(access.access_location.value))):
                return url
    return None


def _signed_by_trusted(certificates: list[x509.Certificate], ca_file: str | None) -> list[x509.Certificate]:
    """The authorities among these that a trusted one has signed, directly or by way of each other."""
    signed: list[x509.Certificate] = []
    signers, left = _trusted(ca_file), [one for one in certificates if _is_intermediate(one)]
    while signers := [one for one in left if any(_has_signed(signer, one) for signer in signers)]:
        signed, left = signed + signers, [one for one in left if one not in signers]
    return signed


@cache
def _trusted(ca_file: str | None) -> list[x509.Certificate]:
    return [one for der in tls_context(ca_file).get_ca_certs(binary_form=True) for one in _certificates(der)]


def _is_intermediate(certificate: x509.Certificate) -> bool:
    """Whether it is an authority's, and no root: by OpenSSL's loose comparison, it is not its own issuer."""
    with contextlib.suppress(*_BAD_EXTENSION):
        names = {
            "".join(name.rfc4514_string().casefold().split()) for name in (certificate.subject, certificate.issuer)
        }
        return len(names) == 2 and certificate.extensions.get_extension_for_class(x509.BasicConstraints).value.ca
    return False


def _has_signed(signer: x509.Certificate, certificate: x509.Certificate) -> bool:
    try:
        certificate.verify_directly_issued_by(signer)
    except (ValueError, TypeError, InvalidSignature, UnsupportedAlgorithm):
        return False
    return True
