"""The App's credentials as the set-up page stores them."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

import msgspec

from bot.core.base.errors import RefusedError
from bot.core.base.settings import Settings
from bot.core.base.text import read_text

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Credentials:
    api_url: str
    app_id: str
    private_key: str = field(repr=False)
    secret: str = field(repr=False)
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    public_url: str | None = None


_MAX_BYTES = 64 << 10


class _Header(msgspec.Struct):
    format: int


def file_in(data: Path) -> Path:
    return data / "app.json"


def variables(settings: Settings) -> dict[str, str | None]:
    return {
        "GH_APP_ID": settings.app_id,
        "GH_PRIVATE_KEY": settings.private_key,
        "GH_SECRET": settings.secret,
    }


def any_in(settings: Settings) -> bool:
    return any(variables(settings).values())


def with_stored(settings: Settings) -> Settings:
    """Add the stored App, unless the environment names any part of one: the two are never mixed."""
    path = file_in(settings.data)
    if any_in(settings) or not path.exists():
        return settings
    stored = _read(path)
    if stored.api_url != settings.api_url:
        raise RefusedError(
            f"{path} holds an App of {stored.api_url}, not of {settings.api_url}. "
            "Set GH_API_URL to the first, or FIRSTFAIL_DATA to another folder."
        )
    return acting_as(stored, settings)


def acting_as(app: Credentials, settings: Settings) -> Settings:
    return replace(
        settings,
        app_id=app.app_id,
        private_key=app.private_key,
        secret=app.secret,
        client_id=settings.client_id or app.client_id,
        client_secret=settings.client_secret or app.client_secret,
        public_url=settings.public_url or app.public_url,
    )


def prepare(data: Path) -> None:
    """Find out that a key couldn't be stored before GitHub hands it over."""
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=data).close()
    except OSError as error:
        raise RefusedError(f"can't write to FIRSTFAIL_DATA, {data}: {error.strerror}") from None


def store(data: Path, app: Credentials) -> None:
    """Write the file whole or not at all, for its owner alone, and never over another App's."""
    path = file_in(data)
    if path.exists():
        raise RefusedError(f"{path} holds another App by now. Move it away to store this one.")
    document = msgspec.json.encode({"format": FORMAT, **msgspec.to_builtins(app)})
    with NamedTemporaryFile(dir=data, prefix=".app-", delete=False) as staged:  # mode 0600
        try:
            staged.write(msgspec.json.format(document) + b"\n")
            staged.flush()
            os.fsync(staged.fileno())
            Path(staged.name).replace(path)
        finally:
            Path(staged.name).unlink(missing_ok=True)
    folder = os.open(data, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _read(path: Path) -> Credentials:
    try:
        with path.open("rb") as stream:
            text = read_text(stream, _MAX_BYTES)
        found = msgspec.json.decode(text, type=_Header).format
        if found <= FORMAT:
            return msgspec.json.decode(text, type=Credentials)
    except OSError as error:
        raise RefusedError(f"can't read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, RefusedError) as error:
        raise RefusedError(
            f"{path} is damaged ({error}). Restore it, or set GH_APP_ID, GH_PRIVATE_KEY and "
            "GH_SECRET, which take its place."
        ) from None
    raise RefusedError(
        f"{path} has format {found}, and this firstfail reads only {FORMAT}. Upgrade firstfail."
    )
