"""What outside CI offers the App. Other features hear of a build through `BUILD_STORED`."""

from bot.features.outside import endpoint, links
from bot.work.feature import Feature

FEATURE = Feature(
    routes=links.router.routes, handlers=[links.read_build], endpoints=endpoint.endpoints
)
