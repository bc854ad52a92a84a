"""Which certificate authorities are trusted."""

import os
import ssl
import sys
from contextlib import suppress
from pathlib import Path

from signoff.errors import TransportError

# Where Debian and Red Hat keep the system's store. A Python that brings its own OpenSSL, as those
# of conda and uv do, may not look there.
SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
)


def trusted() -> ssl.SSLContext:
    """A context that trusts what SSL_CERT_FILE and SSL_CERT_DIR name, or else the system."""
    file, folders = os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")
    if not (file or folders):
        return _system_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if file:
        _load_file(context, file)
    if folders:
        _load_folders(context, folders)
    return context


def _system_context() -> ssl.SSLContext:
    import certifi

    context: ssl.SSLContext
    if sys.platform == "darwin":
        # Only the keychain needs truststore. On Linux it reads the store again for each connection.
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.create_default_context()
    # certifi's public authorities are for systems with no store, such as small containers.
    for bundle in (*SYSTEM_BUNDLES, certifi.where()):
        with suppress(OSError):
            context.load_verify_locations(bundle)
    return context


def _load_file(context: ssl.SSLContext, file: str) -> None:
    try:
        context.load_verify_locations(file)
    except ssl.SSLError:
        raise TransportError(f"SSL_CERT_FILE names {file}, which is not in PEM form") from None
    except OSError as error:
        raise TransportError(f"SSL_CERT_FILE names {file}: {error.strerror}") from None


def _load_folders(context: ssl.SSLContext, listed: str) -> None:
    folders = [Path(name) for name in listed.split(os.pathsep) if name and Path(name).is_dir()]
    if not folders:
        raise TransportError(f"SSL_CERT_DIR names {listed}, which is not a folder")
    for folder in folders:
        context.load_verify_locations(capath=folder)
        if not any(folder.glob("*.0")):  # OpenSSL finds only the names that `openssl rehash` gives
            for file in [*folder.glob("*.pem"), *folder.glob("*.crt")]:
                with suppress(OSError):  # such as a key, kept beside its certificate
                    context.load_verify_locations(file)
