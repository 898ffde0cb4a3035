"""Chains of certificates that name where their issuers can be fetched."""

import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.x509.oid import AuthorityInformationAccessOID, NameOID


class Certificate:
    """An authority's, unless the name has a dot. Without an issuer it signs itself."""

    def __init__(self, name, issuer=None, issuer_url=None, with_rsa=False):
        self.key = rsa.generate_private_key(65537, 2048) if with_rsa else ec.generate_private_key(ec.SECP256R1())
        self.name, issuer, now = (
            x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)]),
            issuer or self,
            datetime.now(UTC),
        )
        valid = (now - timedelta(days=1), now + timedelta(days=1))
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), x509.random_serial_number(), *valid
        )
        builder = builder.add_extension(x509.BasicConstraints("." not in name, None), critical=True)
        if "." in name:
            builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        if issuer_url:
            access = x509.AccessDescription(
                AuthorityInformationAccessOID.CA_ISSUERS, x509.UniformResourceIdentifier(issuer_url)
            )
            builder = builder.add_extension(x509.AuthorityInformationAccess([access]), critical=False)
        signed = builder.sign(issuer.key, hashes.SHA256())
        self.der, self.pem = map(signed.public_bytes, (serialization.Encoding.DER, serialization.Encoding.PEM))

    def server_context(self, folder):
        key = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (folder / "server.pem").write_bytes(key + self.pem)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "server.pem")
        return context
