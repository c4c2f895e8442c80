"""Certificates for servers that tests start."""

import ssl
import subprocess


def make_certificate(folder, name, subject):
    """It signs itself, so it is its own authority."""
    certificate, key = str(folder / f"{name}.pem"), str(folder / f"{name}.key")
    command = "openssl req -x509 -newkey ed25519 -nodes -days 2".split()
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName={subject}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def tls_server(folder, name, address="127.0.0.1"):
    """A new certificate's path, and a context that serves with it."""
    certificate, key = make_certificate(folder, name, f"IP:{address}")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, context
