"""Stored files, and the rules for uploading them."""

import hashlib
import io
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .messages import Refusal
from .multipart import Part

MAX_FILE_BYTES = 128 << 20
CHUNK_BYTES = 256 << 10


class StoredFile:
    """Bytes in memory, or a file on disk that is only ever read in chunks."""

    def __init__(self, origin: bytes | Path, file_name: str, content_type: str) -> None:
        self.id = str(uuid.uuid4())
        self.file_name = file_name
        self.content_type = content_type
        self._origin = origin
        self.size = len(origin) if isinstance(origin, bytes) else origin.stat().st_size
        digest = hashlib.sha256()
        for chunk in self.chunks(0, self.size):
            digest.update(chunk)
        self.sha256 = digest.hexdigest()

    @property
    def content(self) -> bytes:
        return b"".join(self.chunks(0, self.size))

    def chunks(self, start: int, end: int) -> Iterator[bytes]:
        with self._open() as stream:
            stream.seek(start)
            while chunk := stream.read(min(CHUNK_BYTES, end - stream.tell())):
                yield chunk

    def _open(self) -> BinaryIO:
        if isinstance(self._origin, bytes):
            return io.BytesIO(self._origin)
        return self._origin.open("rb")


class Uploads:
    """One Runner's uploads that are not attached yet. Each can be attached once."""

    def __init__(self) -> None:
        self._unattached: dict[str, StoredFile] = {}

    def store(self, parts: list[Part]) -> StoredFile:
        files = [part for part in parts if part.file_name]
        if len(files) > 1:
            raise Refusal(422, "file.tooMany", "an upload holds one file")
        if not files or files[0].name != "file" or not files[0].content:
            raise Refusal(422, "file.required", "`file` needs a file name and at least one byte")
        if len(files[0].content) > MAX_FILE_BYTES:
            raise Refusal(413, "payload_too_large", f"the file is over {MAX_FILE_BYTES} bytes")
        file = StoredFile(files[0].content, files[0].file_name, files[0].content_type)
        if [part.content for part in parts if part.name == "sha256"] != [file.sha256.encode()]:
            raise Refusal(422, "checksum_mismatch", "`sha256` is not the checksum of `file`")
        self._unattached[file.id] = file
        return file

    def require(self, file_id: str) -> None:
        if file_id not in self._unattached:
            raise Refusal(422, "file.missing", "this Runner has no unattached upload of that id")

    def take(self, file_id: str) -> StoredFile:
        self.require(file_id)
        return self._unattached.pop(file_id)
