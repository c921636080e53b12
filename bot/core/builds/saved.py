"""A build in a file: a reply of its service, or what `firstfail explain --save` wrote."""

import re

import msgspec

from bot.core.base.errors import RefusedError
from bot.core.builds.model import Build
from bot.core.builds.sources.registry import SOURCES
from bot.core.runs.saving import masked_json

_KEY = "firstfail_build"
_MAX_BYTES = 64 << 20


def saved_build(build: Build) -> bytes:
    return masked_json({_KEY: build})


def read_build(text: str) -> Build | None:
    """Return None for anything else, such as a run of GitHub Actions."""
    if len(text) > _MAX_BYTES or not re.match(r"\s*\{", text):
        return None
    try:
        reply = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
    if _KEY in reply:
        try:
            return msgspec.convert(reply[_KEY], Build)
        except msgspec.ValidationError as error:
            raise RefusedError(f"the saved build is damaged: {error}") from None
    build = next(filter(None, (source.from_reply(reply) for source in SOURCES.values())), None)
    if build and not build.jobs:
        raise RefusedError("this reply lists no jobs or stages. Save one that does")
    return build
