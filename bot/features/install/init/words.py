"""Say what the App would do in a project, given its config."""

from collections.abc import Iterator, Sequence

from bot.core.base.plain import count, listing, one_line
from bot.core.config.model import Config
from bot.features.install.init.survey import CheckoutFacts
from bot.features.install.init.workflows import WorkflowFile


def forecast(found: CheckoutFacts, config: Config, is_action: bool) -> list[tuple[str, list[str]]]:
    """Return each topic with its sentences."""
    return [
        ("Comments", list(_comments(found, is_action))),
        ("Skips", list(_skips(found, config))),
        ("Cherry-picks", list(_picks(found, config))),
    ]


def _comments(found: CheckoutFacts, is_action: bool) -> Iterator[str]:
    if not found.ci:
        yield "No GitHub Actions workflow runs on commits here, so there is nothing to explain yet."
        return
    if on_pulls := [each for each in found.ci if each.runs_on_pulls]:
        yield (
            f"Pull requests run {count(len(on_pulls), 'workflow')}. When jobs fail, one comment "
            "names those that really failed, with their log lines and tests."
        )
    else:
        yield "No workflow runs on pull requests, so a failure is explained on its commit."
    if is_action and (unwatched := [each for each in on_pulls if each not in found.watched()]):
        yield (
            f"To save runner time, the action doesn't start after {_names(unwatched)}. To change "
            "that, add to the `workflows` in its file."
        )
    if found.artifacts:
        yield f"Tests are read from the logs, and the artifacts {listing(found.artifacts, 3)}."
    else:
        yield "Tests are read from the logs alone, as no artifact seems to hold a JUnit report."
    if found.other_ci:
        yield f"A failure in {listing(found.other_ci)} is only named, until you set up outside CI."


def _skips(found: CheckoutFacts, config: Config) -> Iterator[str]:
    main = config.main_branch or found.history.default_branch
    if not config.skips.enabled:
        yield "The config turns automatic skips off."
    elif testing := found.testing(main):
        yield f"Tests seem to run on {main} in {_names(testing)}."
        yield (
            "If one fails there with a numerical mismatch, and an open issue labelled "
            f'"{config.tickets.label}" names it, the App opens a pull request that skips it.'
        )
    else:
        yield f"No workflow seems to run tests on {main}, so only /firstfail skip starts a skip."
    if platforms := found.platforms(config):
        yield f"A skip is limited to where the test failed. Your jobs run on {listing(platforms)}."
    if found.python_tests:
        yield f"It is written into the source ({count(found.python_tests, 'Python test file')})."
    if found.native_tests or not found.python_tests:
        yield "For tests in other languages, pass `firstfail skip export` to the test runner."


def _picks(found: CheckoutFacts, config: Config) -> Iterator[str]:
    releases = found.releases(config.release_branches)
    if not releases:
        yield "This clone has no branch that `release_branches` matches."
        return
    yield f"Release branches, the latest first: {listing(releases, 3)}."
    if found.testing(releases[0]):
        yield "A merged skip is cherry-picked to each one where the test fails."
    else:
        yield (
            f"No tests run on a push to {releases[0]}, so it gets a skip when a pull request to it "
            "fails, through `skips.onto`, or with /firstfail cherry-pick."
        )


def _names(workflows: Sequence[WorkflowFile]) -> str:
    return listing([f'"{one_line(each.name, 60)}"' for each in workflows], 3)
