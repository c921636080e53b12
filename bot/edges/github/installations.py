"""Where the App is installed."""

from bot.edges.github.client import GitHub
from bot.edges.github.errors import UninstalledError
from bot.edges.github.repo import Repo


async def active(github: GitHub) -> list[int]:
    listed = github.client().getiter("/app/installations?per_page=100")
    return [item["id"] async for item in listed if not item["suspended_at"]]


async def of_repository(github: GitHub, name: str) -> tuple[int, str] | None:
    """Return the installation, and the repository's name as GitHub spells it."""
    found = await Repo(github.client(), name).find("/installation")
    if not found or found["suspended_at"]:
        return None
    try:
        repo = await Repo(github.client(found["id"], name), name).find("")
    except UninstalledError:
        return None
    return (found["id"], repo["full_name"]) if repo else None


async def repositories(github: GitHub, installation: int) -> list[str]:
    """List an installation's repositories that can still be written to."""
    url = "/installation/repositories?per_page=100"
    listed = github.client(installation).getiter(url, iterable_key="repositories")
    return [
        item["full_name"] async for item in listed if not (item["archived"] or item["disabled"])
    ]
