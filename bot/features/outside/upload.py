"""Stream a submitted form into temporary files, within its limits."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from aiohttp import BodyPartReader, web
from aiohttp.http_exceptions import HttpProcessingError

from bot.core.base.errors import RefusedError
from bot.core.base.plain import one_line
from bot.core.base.text import CHUNK, size
from bot.edges.github.actions import MAX_ARTIFACT_BYTES, MAX_LOG_BYTES

MAX_REPORTS = 64
_MAX_PARTS, _MAX_FIELD = 128, 8 << 10
_IDLE_SECONDS = 60
_LIMITS = {"log": MAX_LOG_BYTES, "report": MAX_ARTIFACT_BYTES}
"""For all the files of each kind together."""


class TooLargeError(RefusedError):
    pass


@dataclass(frozen=True, slots=True)
class UploadedFile:
    name: str
    path: Path
    size: int
    digest: str


@dataclass(slots=True)
class Upload:
    fields: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    files: dict[str, list[UploadedFile]] = field(default_factory=lambda: defaultdict(list))


async def receive(request: web.Request, folder: Path) -> Upload:
    if request.content_type != "multipart/form-data":
        raise RefusedError("the body must be multipart/form-data, as `curl --form` sends it")
    if (request.content_length or 0) > sum(_LIMITS.values()) + CHUNK:
        raise TooLargeError(f"a log may have {size(MAX_LOG_BYTES)}, and this upload is larger")
    upload = Upload()
    try:
        form = await request.multipart()
        for number in range(_MAX_PARTS):
            part = await asyncio.wait_for(form.next(), _IDLE_SECONDS)
            if part is None:
                return upload
            if not isinstance(part, BodyPartReader):
                raise RefusedError("the form has another form inside it")
            await _take(part, upload, folder / str(number))
    except (ConnectionError, TimeoutError, ValueError, AssertionError, HttpProcessingError):
        raise RefusedError("the upload was cut short, or is no valid form") from None
    raise TooLargeError(f"the form has more than the limit of {_MAX_PARTS} parts")


async def _take(part: BodyPartReader, upload: Upload, path: Path) -> None:
    kind = part.name or ""
    if kind not in _LIMITS:
        await _save(part, path, _MAX_FIELD, f"the field {kind[:100]!r}", _MAX_FIELD)
        upload.fields[kind].append(path.read_text("utf-8", "replace").strip())
        return
    earlier = upload.files[kind]
    if len(earlier) >= (1 if kind == "log" else MAX_REPORTS):
        raise TooLargeError(f"a result may have one log and {MAX_REPORTS} reports. Zip the reports")
    room = _LIMITS[kind] - sum(file.size for file in earlier)
    digest = await _save(part, path, room, f"the {kind}", _LIMITS[kind])
    name = one_line(part.filename or kind, 200)
    earlier.append(UploadedFile(name, path, path.stat().st_size, digest))


async def _save(part: BodyPartReader, path: Path, room: int, what: str, limit: int) -> str:
    """Write a part to a file, and return its digest."""
    digest = sha256()
    with path.open("wb") as file:

        def write(chunk: bytes) -> None:
            digest.update(chunk)
            file.write(chunk)

        while not part.at_eof():
            chunk = await asyncio.wait_for(part.read_chunk(CHUNK // 4), _IDLE_SECONDS)
            if file.tell() + len(chunk) > room:
                raise TooLargeError(f"{what} is larger than the limit of {size(limit)}")
            await asyncio.to_thread(write, chunk)
    return digest.hexdigest()
