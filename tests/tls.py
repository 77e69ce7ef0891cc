"""https for a made-up site, with a certificate that nobody vouches for."""

import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


def secure(site, folder):
    """Have a site speak https from now on."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = builder.sign(key, hashes.SHA256()).public_bytes(Encoding.PEM)
    pem += key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (path := folder / "site.pem").write_bytes(pem)
    context, accept = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), site.get_request
    context.load_cert_chain(path)

    def accept_securely():
        connection, address = accept()
        return context.wrap_socket(connection, True, do_handshake_on_connect=False), address

    site.get_request = accept_securely
    site.origin = site.origin.replace("http:", "https:")
    site.url = f"{site.origin}/"
    return site
