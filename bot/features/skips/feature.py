"""What skip management offers the App."""

from bot.edges.github.client import APP
from bot.features.skips import opening, periodic, picks, propose, review, routes, trial
from bot.features.skips.commands import skip, unskip
from bot.features.skips.retiring import trials
from bot.work.context import Origin
from bot.work.feature import Feature

FEATURE = Feature(
    routes=routes.router.routes,
    handlers=[
        propose.propose,
        opening.open_pulls,
        picks.own_pull_closed,
        picks.branch_moved,
        trial.report_trial,
        review.review,
        trials.read_trials,
        trials.open_removals,
        periodic.every_installation,
        periodic.every_repository,
    ],
    commands=[skip.skip, unskip.unskip, unskip.list_skips],
    periodic=[
        (periodic.every_installation.task(Origin(APP, ""), periodic.Round()), periodic.PERIOD)
    ],
    listeners=[propose.on_failed_run, propose.on_build, trial.on_build],
)
