"""What the summary offers the App."""

from bot.features.summary import routes, tasks, why
from bot.work.feature import Feature

FEATURE = Feature(
    routes=routes.router.routes,
    handlers=[tasks.refresh, tasks.locate],
    commands=[why.why],
    listeners=[tasks.on_failed_run, tasks.on_build],
)
