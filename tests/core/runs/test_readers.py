"""The forms that a run arrives in, and what is refused."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bot.core.base.errors import RefusedError
from bot.core.runs.model import Annotation
from bot.core.runs.read.detect import read_run
from bot.core.runs.read.rest import annotation, from_rest
from tests.support.runs import (
    EXIT,
    NEWER,
    causes,
    explained,
    fail_fast,
    failed,
    gh,
    job,
    page,
    saved,
    stopped,
)

JOBS = failed("t: unit (a)"), stopped("t: unit (b)", fail_fast("t.a"))
CAUSES = {"t: unit (a)": "failed", "t: unit (b)": "fail_fast <- t: unit (a)"}
NOTES = gh(*JOBS).partition("ANNOTATIONS\n")[2]
NODE = "Node.js 20 is deprecated. The following actions target Node.js 20: actions/cache@v4."
URL = "https://github.com/acme/lib/actions/runs/42"


@pytest.mark.parametrize(
    "text",
    [
        saved(JOBS[0]) + saved(JOBS[1]),
        f"[{saved(JOBS[0])},\n{saved(JOBS[1])}]",
        json.dumps(JOBS),
        "\n".join(map(json.dumps, JOBS)),
        json.dumps({"run": None, "workflow": None, "jobs": {"total_count": 2, "jobs": JOBS}}),
        gh(*JOBS).replace("X ", "\x1b[0;31mX\x1b[0m "),
        gh(*JOBS).replace("X ", "\x1b[38:5:196mX\x1b(B\x1b[m "),
        gh(*JOBS).replace("✓", "Γ£ô").replace("·", "┬╖").replace("\n", "\r\n"),
        "I ran it:\n\n```\n" + gh(*JOBS).replace("\n", "\n    ") + "\n```",
        gh(*JOBS).replace("\n", "\n> "),
        gh(*JOBS).replace("\n  ", "\n"),
        gh(job("t: unit (a)", None)) + gh(*JOBS),
        gh(*JOBS)[gh(*JOBS).index("ANNOTATIONS") :],
        page(*JOBS).replace("\n", "\n\n"),
        "> " + page(*JOBS).replace("\n", "\n> "),
        page(*JOBS).replace("\n", "\n|\n"),
        page(*JOBS).replace(")\n", "): "),
        page(*JOBS).replace("\nt: ", "\n**t: ").replace(")\n", ")**\n"),
        page(*JOBS).replace("\nt: ", "\n[t: ").replace(")\n", f")]({URL}/job/7#step:2:1) "),
        page(*JOBS).replace(")\n", "): .github#L1\n"),
        page(*JOBS).replace(
            "\nt: ", "\n Check failure on line 1 in .github\nGitHub Actions\n/ t: "
        ),
        f"```json\n{saved(*JOBS)}\n```\n",
        saved(*JOBS).replace("strategy configuration", "strategy\xa0configuration"),
        "\t" + NOTES.replace("\n", "\n\t"),
        NOTES.replace("X ", ""),
        gh(*JOBS).replace(" because ", "\n  because\n  "),
        page(*JOBS).replace(" because ", " because\n").replace("\n", "\n> "),
        page(*JOBS).replace("\nThe strategy", "\nError: The strategy"),
        page(*JOBS).replace(")\n", ") "),
        page(*JOBS).replace(")\n", ") - ").replace("\nt: ", "\n1. t: "),
        page(*JOBS).replace(")\n", "): ").replace("\nt: ", "\n* t: "),
        page(*JOBS).replace(")\n", ")`: ").replace("\nt: ", "\n- `t: "),
        "\n".join(f"`{line}`" for line in page(*JOBS).splitlines()),
        page(*JOBS) + "\n\nAny idea\nwhy this did not work for me",
    ],
)
def test_every_form_gives_the_same_causes(text):
    assert causes(text) == CAUSES


def test_the_json_of_gh_run_view():
    never = "0001-01-01T00:00:00Z"
    unit = {"databaseId": 7, "name": "unit", "status": "queued", "conclusion": "", "url": "u"}
    steps = [{"name": "Test", "number": 2, "startedAt": never}]
    document = {"databaseId": 42, "workflowName": "CI", "displayTitle": "Fix", "number": 9}
    run = read_run(
        json.dumps({**document, "jobs": [{**unit, "completedAt": never, "steps": steps}]})
    )
    assert (run.id, run.name, run.title, run.number) == (42, "CI", "Fix", 9)
    (unit,) = run.jobs
    assert (unit.id, unit.url, unit.conclusion, unit.completed_at) == (7, "u", None, None)
    assert unit.steps[0].started_at is None


def test_only_a_name_is_required():
    nulls = dict.fromkeys(
        ["id", "status", "conclusion", "steps", "annotations", "log", "started_at"]
    )
    assert causes(saved({"name": "a"}, {"name": "b", "x": 1, **nulls})) == dict.fromkeys(
        "ab", "unknown"
    )
    assert from_rest({"jobs": [{"name": "a"}]}).jobs[0].annotations is None


def test_an_annotation_from_rest_or_graphql():
    assert annotation({"annotation_level": "failure", "message": "m"}) == Annotation("m", "failure")
    assert annotation({"annotationLevel": "WARNING", "message": None}) == Annotation("", "warning")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (" \n", "it is empty"),
        ("Dear all,\nthe build is red again.", "gh run view"),
        (f"Run make\nmake: *** Error 2\nError: {EXIT}\n##[error]{EXIT}", "no run was found"),
        ('{\n"jobs": [\n{"name" "a"}]}', "line 3, column 9"),
        ('{"jobs": [{"name": "a", "steps": [{"number": []}]}]}', r"jobs\[0\].steps\[0\].number"),
        ('{"jobs": [{"id": 1}]}', r"jobs\[0\]: .* `name`"),
        ('{"jobs": [{"name": "a", "started_at": "noon"}]}', r"jobs\[0\].started_at"),
        ('{"jobs": 3}', "jobs: expected"),
        ('{"workflow": {}, "jobs": []}', "workflow: expected"),
        ('{"message": "Not Found", "documentation_url": "x"}', "GitHub answered: Not Found"),
        ('{"jobs_url": "x", "name": "CI", "conclusion": "failure"}', "not its jobs"),
        ("a\n" * 50_001, "limited to 50,000 lines"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_what_is_no_run_is_refused_with_the_cause(text, words):
    with pytest.raises(RefusedError, match=words):
        read_run(text)


def test_gh_gives_the_runs_facts_and_keeps_a_long_message_whole():
    run = read_run(gh(job("a in b", "failure", "Expected:\n\n- 1\nX 2", f"!{NODE}")))
    assert (run.id, run.name, run.head_branch, run.url) == (42, "CI", "main", URL)
    assert (run.event, run.conclusion, run.jobs[0].duration) == ("pull_request", "failure", 100)
    assert [(note.level, note.message) for note in run.jobs[0].annotations] == [
        ("failure", "Expected:\n\n- 1\nX 2"),
        ("warning", NODE),
    ]


@pytest.mark.parametrize(
    ("advice", "cause"),
    [("To see the logs for the failed steps", "failed"), ("To see the full job log", "unknown")],
)
def test_the_advice_under_one_job_tells_failed_from_cancelled(advice, cause):
    text = f"X unit in 4s (ID 7)\n  ✓ Set up job\n  X Test\n\n{advice}, try: gh run view --job=7"
    assert causes(text) == {"unit": cause}


def test_a_wrapped_message_keeps_its_group_and_a_cut_one_takes_no_other_line():
    cut = NEWER.partition(" for ")[0]
    wrapped = NEWER.replace(" for ", " for\n")
    text = f"unit\n{wrapped}\ndocs\n{cut}\nlint\n{EXIT}"
    assert causes(text) == {
        "unit": "superseded <- ci-refs/pull/7/merge",
        "docs": "superseded",
        "lint": "failed",
    }


def test_the_last_line_of_gh_run_watch_shows_that_an_error_was_allowed():
    text = f"X {EXIT}\nunit: .github#9\n\n✓ Run CI (42) completed with 'success'"
    assert [verdict.allowed for verdict in explained(text).verdicts] == [True]


def test_gh_jobs_that_share_a_name():
    verdicts = explained(gh(failed("test"), stopped("test", NEWER))).verdicts
    assert [verdict.cause for verdict in verdicts] == ["failed", "superseded"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (  # the count tells errors from warnings
            "Annotations\n1 error and 1 warning\npublish\nBad credentials\nlint\nCould not find x",
            {"publish": "failed", "lint": "unknown"},
        ),
        (  # a warning that is known needs no count
            f"unit\n{EXIT}\ndocs\nFailed to save: Unable to reserve cache\nlint\nUnused import",
            {"unit": "failed", "docs": "unknown", "lint": "unknown"},
        ),
        (
            "Annotations\n1 error\nupload\nNo files were found with the provided path: dist.",
            {"upload": "failed"},
        ),
        (
            f"unit\n{EXIT}\nunit\nExpected equal\nActual value\nError in line three\nlint\n{NODE}",
            {"unit": "failed", "lint": "unknown"},
        ),
        (
            f"unit\n{EXIT}\nparses dates: a.test.ts#L3\nError: no\nRuff (F401): a.py#L1\nunused",
            {"unit": "failed"},
        ),
        (
            f"unit\n{EXIT}\nDates should parse\nError: not equal\nDeprecation notice\nv3 ends.",
            {"unit": "failed"},
        ),
        (
            f"Annotations\n2 errors\nunit\n{EXIT}\nunit\nThese differ\nLeft side\nError: not equal",
            {"unit": "failed"},
        ),
        (
            "Annotations\n2 errors\nt (a/b:1)\nThe process failed\nt (c)\nEACCES: denied, open",
            {"t (a/b:1)": "failed", "t (c)": "failed"},
        ),
        ("Annotations\n1 error\nlint: a.py#L3\nLine too long", {"lint": "failed"}),
        (
            "Annotations\n2 errors\nbuild\nOut of luck\nrelease\nTag exists",
            {"build": "failed", "release": "failed"},
        ),
        (f"GitHub Actions / unit (3.9) failed Jan 3, 2024 in 5s\n{EXIT}", {"unit (3.9)": "failed"}),
        (f"unit\n{EXIT}\nComplete job\n{NODE}", {"unit": "failed"}),
        ("unit\nInternal server error. Correlation ID: 0a1b", {"unit": "infrastructure"}),
        (f"unit\n{EXIT}\nCI\nInternal server error. Correlation ID: 0a1b", {"unit": "failed"}),
        (f"[linux] unit\n{EXIT}", {"[linux] unit": "failed"}),
        (f"Status\nSuccess\nAnnotations\n1 warning\nunit\n{NODE}", {"unit": "passed"}),
    ],
)
def test_a_page_names_no_root_that_is_a_warning_a_title_or_part_of_a_message(text, expected):
    assert causes(text) == expected


def test_a_whole_page():
    top = "Skip to content\nCI\nfix: error in dates #12\nTriggered via pull request 1 hour ago\n"
    graph = "Status\nFailure\nci.yml\non: pull_request\nlint\n1m 6s\nlint\nunit\n9s\nunit\n"
    run = read_run(f"{top}{graph}Annotations\n1 error\n[unit]({URL}/job/7#step:3:9)\n{EXIT}")
    assert (run.title, run.number, run.event) == ("fix: error in dates", 12, "pull_request")
    assert (run.name, run.conclusion, run.url) == ("ci.yml", "failure", URL)
    assert [(job.name, job.id, job.duration) for job in run.jobs] == [
        ("unit", 7, 9),
        ("lint", None, 66),
    ]


@pytest.mark.parametrize(
    "notes", ["", f"Run make\n{EXIT}\nComplete job\n{NODE}\n"], ids=["folded", "open"]
)
def test_the_page_of_one_job(notes):
    text = (
        f"Annotations\n1 error\n{notes}unit\nfailed 2 minutes ago in 1m 5s\nRun make\nError: {EXIT}"
    )
    assert causes(text) == {"unit": "failed"}
    assert read_run(text).jobs[0].log.startswith("Run make")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "Invalid workflow file: ci.yml#L4\nYou have an error in your yaml syntax",
            "ci.yml#L4: You",
        ),
        (
            "Status\nStartup failure\nAnnotations\n1 error\nError\nx@v1 is not allowed",
            "not allowed",
        ),
        (
            "X main ci.yml · 42\n\nX This run likely failed because of a workflow file issue.",
            "likely",
        ),
    ],
)
def test_a_run_that_could_not_start(text, words):
    explanation = explained(text)
    assert not explanation.verdicts
    assert words in explanation.run_error


LINES = [*gh(*JOBS).splitlines(), *page(*JOBS).splitlines(), "Status", "Failure", "on: push", "3s"]


@example(gh(*JOBS).splitlines())
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=12), max_size=25))
def test_any_paste_is_explained_or_refused(lines):
    try:
        explanation = explained("\n".join(lines))
    except RefusedError:
        assert lines != gh(*JOBS).splitlines()
        return
    assert [verdict.job for verdict in explanation.verdicts] == list(explanation.run.jobs)
