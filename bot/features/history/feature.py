"""What the history offers the App. The summary, the status page and the retry policy read it."""

from bot.features.history import forgetting, recording, routes, tickets
from bot.work.feature import Feature

FEATURE = Feature(
    routes=routes.router.routes,
    handlers=[
        recording.record_green,
        recording.record_after_summary,
        recording.record,
        recording.record_build,
        tickets.review,
        forgetting.forget,
    ],
    listeners=[routes.on_failed_run, routes.on_build],
)
