"""What cancelling and re-running offer the App."""

from bot.features.control import cancels, commands, policies, reruns, routes
from bot.work.feature import Feature

FEATURE = Feature(
    routes=routes.router.routes,
    handlers=[
        policies.cancel_on_close,
        policies.cancel_superseded,
        policies.fail_fast,
        reruns.run_ended,
        reruns.advance,
        cancels.force_cancel,
    ],
    commands=[commands.rerun, commands.cancel],
    listeners=[reruns.on_failed_run],
)
