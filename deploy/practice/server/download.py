"""Answers a download, honouring ETag and Range."""

import re
from email.message import Message

from .files import StoredFile
from .messages import Response


def download_response(file: StoredFile, asked: Message) -> Response:
    etag = f'"{file.sha256}"'
    headers = {"Content-Type": file.content_type, "ETag": etag, "Accept-Ranges": "bytes"}
    if asked.get("If-None-Match") == etag:
        return Response(304, headers)

    span = _read_range(asked.get("Range", ""), file.size)
    if span is None or asked.get("If-Range", etag) != etag:
        return Response(200, headers, file.chunks(0, file.size), file.size)
    if not span:
        return Response(416, {"Content-Range": f"bytes */{file.size}"})
    headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{file.size}"
    return Response(206, headers, file.chunks(span.start, span.stop), len(span))


def _read_range(header: str, size: int) -> range | None:
    """None if the header asks for no single range; empty if that lies outside the file."""
    if suffix := re.fullmatch(r"bytes=-(\d+)", header):
        return range(max(0, size - int(suffix[1])), size)
    if span := re.fullmatch(r"bytes=(\d+)-(\d*)", header):
        return range(int(span[1]), min(size, int(span[2] or size) + 1))
    return None
