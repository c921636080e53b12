"""What the status page offers the App."""

from bot.features.dashboard.endpoints import endpoints
from bot.work.feature import Feature

FEATURE = Feature(endpoints=endpoints)
