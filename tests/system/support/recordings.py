"""Asks a judge past the gateway, and holds a stand-in's answers to a real judge's."""

import json
import urllib.error
import urllib.parse
import urllib.request

from .cli import ROOT

BOUNDARY = "boundary-of-the-test"


def multipart(fields, files):
    """A content type and a body. `files` gives each field's file name and bytes."""
    parts = [(f'name="{name}"', value.encode()) for name, value in fields.items()]
    parts += [(f'name="{name}"; filename="{file}"', data) for name, (file, data) in files.items()]
    body = b"".join(
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode() + data + b"\r\n"
        for names, data in parts
    )
    return f"multipart/form-data; boundary={BOUNDARY}", body + f"--{BOUNDARY}--\r\n".encode()


def as_json(document):
    return "application/json", json.dumps(document).encode()


def as_form(**fields):
    return "application/x-www-form-urlencoded", urllib.parse.urlencode(fields).encode()


def exchange(method, url, content=None, **headers):
    """The status and the body, which is parsed if it is JSON."""
    if content:
        headers["Content-Type"] = content[0]
    request = urllib.request.Request(url, content and content[1], headers, method=method)
    try:
        answer = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        body = answer.read().decode(errors="backslashreplace")
    is_json = body and "json" in answer.headers.get("Content-Type", "")
    return {"status": answer.status, "body": json.loads(body) if is_json else body}


def recording(name, real_answers=None):
    """The real answers if there are any, and they are saved if tests/recordings lacks them."""
    path = ROOT / "tests/recordings" / f"{name}.json"
    if real_answers and not path.exists():
        path.write_text(json.dumps(real_answers, indent=1) + "\n")
    return real_answers or json.loads(path.read_text())


def differences(got, recorded, varying, path=""):
    """`got` may leave members out. Of those named in `varying`, only the types must agree."""
    found = []
    if isinstance(got, dict) and isinstance(recorded, dict):
        for name, value in got.items():
            if name not in recorded:
                found.append(f"{path}/{name} is not recorded")
            elif name not in varying or not isinstance(value, type(recorded[name])):
                found += differences(value, recorded[name], varying, f"{path}/{name}")
    elif isinstance(got, list) and isinstance(recorded, list) and len(got) == len(recorded):
        for pair in zip(got, recorded):
            found += differences(*pair, varying, path)
    elif got != recorded:
        found.append(f"{path} is {got!r}, not {recorded!r}")
    return found
