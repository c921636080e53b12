"""`firstfail init`, in real checkouts."""

import subprocess
from datetime import date

import pytest

from bot.core.base.yamlfile import load_yaml
from bot.core.config.model import CONFIG_PATH
from bot.core.config.read import read_config
from bot.edges import shipped
from bot.features.install.init.branches import release_globs
from bot.features.install.init.files import WORKFLOW_PATH

FILES = {
    ".github/workflows/gpu.yml": """
name: 'C++ and GPU: "all"'
on: { pull_request: , push: { branches: [trunk, "v*"] } }
jobs:
  run: { uses: ./.github/workflows/shared.yml }
""",
    ".github/workflows/shared.yml": """
on: workflow_call
jobs:
  unit:
    strategy: { matrix: { gpu: [rocm-mi300, cuda-h100], exclude: [{ gpu: windows }] } }
    steps:
      - run: pytest --junitxml=out/unit.xml
      - uses: actions/upload-artifact@v4
        with: { name: "outcome-${{ matrix.gpu }}-${{ matrix.python }}", path: out/ }
      - uses: actions/upload-artifact@v4
        with: { name: coverage, path: coverage.xml }
""",
    ".github/workflows/lint.yml": "on: [pull_request]\njobs: {a: {steps: [run: uv add pytest]}}",
    ".github/workflows/bot.yml": "on: issue_comment\njobs: {a: {if: \"body == '/rerun'\"}}",
    ".github/workflows/broken.yml": "on: [",
    ".github/ISSUE_TEMPLATE/wrong.yml": "labels: [bug, 'module: numerics']\n",
    "Jenkinsfile": "",
    "tests/test_nn.py": "def test_norm(): ...\n",
}
MESSAGE = (
    "Fix it\n\nSee https://jira.example.com/browse/GPU-7\n\nSigned-off-by: Dev <dev@example.com>"
)


def make(folder, files, branches=(), commits=1):
    def git(*arguments):
        identity = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)

    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git("init", "--initial-branch=trunk")
    for _ in range(commits):
        git("commit", "--allow-empty", "-m", MESSAGE)
    for branch in branches:
        git("branch", branch)
    return folder


@pytest.fixture
def project(tmp_path):
    return make(tmp_path, FILES, ["v1.0", "v1.1", "fix-1.2", "vendor"], commits=3)


def test_the_config_follows_the_project(firstfail, project):
    said = " ".join(firstfail("init", cwd=project / "tests").stdout.split())
    config = read_config((project / CONFIG_PATH).read_bytes(), shipped.defaults())
    assert config.release_branches == ("v[0-9]*",)
    assert config.reports.artifacts == ("outcome-*",)
    assert config.tickets.label == "module: numerics"
    assert config.tickets.links == {"GPU": "https://jira.example.com/browse/{key}"}
    assert (config.picks.sign_off, config.commands.short) == (True, False)
    assert "Pull requests run 2 workflows" in said
    assert 'Tests seem to run on trunk in "C++ and GPU: "all"".' in said
    assert "Your jobs run on cuda, rocm, h100 and mi300." in said
    assert "the latest first: v1.1 and v1.0. - A merged skip is cherry-picked" in said
    assert "A failure in Jenkins" in said
    assert not (project / WORKFLOW_PATH).exists()


def test_the_config_passes_the_check_with_its_suggestions_taken(firstfail, tmp_path):
    workflow = "on: {pull_request: , push: {branches: [trunk]}}\njobs: {test: {}}"
    file = make(tmp_path, {".github/workflows/a.yml": workflow}, ["release/2.6"]) / CONFIG_PATH
    assert "No tests run on a push to release/2.6" in firstfail("init", cwd=tmp_path).stdout
    lines = file.read_text().split("\n")
    file.write_text(
        "\n".join(line if line[2:3].isupper() else line.removeprefix("# ") for line in lines[1:])
    )
    assert firstfail("config", "check", cwd=tmp_path).stdout == f"{CONFIG_PATH}: ok\n"
    config = read_config(file.read_bytes(), shipped.defaults())
    assert (config.dry_run, config.skips.onto) == (True, ("release/2.6",))
    assert config.policies.cancel_superseded.workflows == ("a.yml",)


def test_the_action_is_added_beside_a_config_that_exists(firstfail, project):
    (project / CONFIG_PATH).write_text("release_branches: [lts]\n")
    done = firstfail("init", "--action", "acme/firstfail@v1", cwd=project)
    assert f"Kept {CONFIG_PATH}" in done.stdout
    assert 'start after ".github/workflows/lint.yml"' in " ".join(done.stdout.split())
    assert (project / CONFIG_PATH).read_text() == "release_branches: [lts]\n"
    workflow = load_yaml((project / WORKFLOW_PATH).read_text(), "", workflow=True)
    assert workflow["on"]["workflow_run"]["workflows"] == [r'C\+\+ and GPU: "all"']
    assert workflow["on"]["push"]["branches"] == ["trunk", "lts"]
    assert workflow["jobs"]["firstfail"]["steps"] == [{"uses": "acme/firstfail@v1"}]

    done = firstfail("init", "--action", "--force", cwd=project)
    assert "Replace OWNER/firstfail@COMMIT" in done.stdout
    assert "v[0-9]*" in (project / CONFIG_PATH).read_text()


def test_a_dry_run_or_a_refusal_writes_nothing(firstfail, project, tmp_path_factory):
    assert "  release_branches:" in firstfail("init", "--dry-run", cwd=project).stdout
    assert "OWNER/REPO@REF" in firstfail("init", "--action", "a\nb", cwd=project).stderr
    assert not (project / CONFIG_PATH).exists()
    assert "not a git checkout" in firstfail("init", cwd=tmp_path_factory.mktemp("plain")).stderr


def test_an_empty_repository_gets_a_config_but_no_action(firstfail, tmp_path):
    make(tmp_path, {}, commits=0)
    assert "would never start" in firstfail("init", "--action", cwd=tmp_path).stderr
    assert "No GitHub Actions workflow runs" in firstfail("init", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("branches", "pushed", "globs"),
    [
        ("release/2.6 release/0.9.0.1 gh-pages-0.11 v15 1234 fix/2.5", "", "release/*"),
        ("v13 v14 old:hotfix-v13.1 old:hotfix-v12.1", "v* hotfix-*", "v[0-9]*"),
        ("maintenance/1.26.x 3.12 3.13", "", "[0-9]* maintenance/*"),
        ("release_v2.1_rocm release_v2.2_rocm", "release_v*_rocm", "release_v[0-9]*_rocm"),
        ("gh/dev/1/head gh/dev/2/head", "gh/*", ""),
        ("old:release/1.0", "", ""),
        ("", "main * v*-release doc-builder*", "v[0-9]*-release"),
    ],
)
def test_release_branches_are_told_from_others(branches, pushed, globs):
    days = {
        name.removeprefix("old:"): date(2020 if name.startswith("old:") else 2026, 1, 1)
        for name in ["main", *branches.split()]
    }
    assert release_globs(days, pushed.split()) == globs.split()
