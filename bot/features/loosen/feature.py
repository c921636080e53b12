"""What loosening offers the App. Only a person asks for it, so it has no route and no task."""

from bot.features.loosen.command import loosen
from bot.work.feature import Feature

FEATURE = Feature(commands=[loosen])
