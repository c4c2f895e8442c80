"""Reads a multipart/form-data body."""

from dataclasses import dataclass
from email.parser import BytesHeaderParser

from .messages import Refusal, Request


@dataclass(frozen=True)
class Part:
    name: str
    file_name: str  # "" for a plain field
    content_type: str
    content: bytes


def read_parts(request: Request) -> list[Part]:
    if request.headers.get_content_type() != "multipart/form-data":
        raise Refusal(415, "error", "the body must be multipart/form-data")
    boundary = request.headers.get_boundary()
    if not boundary:
        raise Refusal(422, "request.malformed", "the form has no boundary")
    sections = (b"\r\n" + request.content).split(b"\r\n--" + boundary.encode())
    if len(sections) < 2 or not sections[-1].startswith(b"--"):
        raise Refusal(422, "request.malformed", "the form has no closing boundary")
    return [_read_part(section) for section in sections[1:-1]]


def _read_part(section: bytes) -> Part:
    head, _, content = section.partition(b"\r\n\r\n")
    headers = BytesHeaderParser().parsebytes(head.lstrip())
    return Part(
        name=str(headers.get_param("name", "", header="Content-Disposition")),
        file_name=headers.get_filename(""),
        content_type=headers.get("Content-Type", "application/octet-stream"),
        content=content,
    )
