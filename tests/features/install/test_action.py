"""The action's own scripts, and the workflow that the docs give for it."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import yaml

from bot.core.base.yamlfile import load_yaml
from bot.demo.standin import payloads
from bot.features.install.init.files import workflow_text
from bot.features.install.model import PERMISSIONS
from bot.features.registry import DISPATCHER
from tests.support.install import failed_run, job_environment
from tests.support.tools import needs

ROOT = Path(__file__).parents[3]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
WORKFLOW = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/actions.md").read_text("utf-8"), re.S)[1]
WITH_EVERY_TRIGGER = WORKFLOW.replace("# pull_request_target:", "pull_request_target:")

# Stands in for setup-python's, which on a self-hosted runner starts only with its `lib` on the
# library path. Its virtual environments see our packages: pip, and all that it needs.
PYTHON = """#!/bin/bash
set -e
[ "${{LD_LIBRARY_PATH%%:*}}" -ef "{lib}" ] || exit 127
"{python}" "$@" --without-pip
echo "import site; site.addsitedir('{packages}')" \\
  > "$(echo "${{@: -1}}"/lib/python*/site-packages)/tests.pth"
"""


async def test_the_steps_install_firstfail_and_handle_the_event(github, tmp_path):
    repo = github.add_repo("acme/lib")
    pull, run = failed_run(repo)
    job = job_environment(repo, tmp_path, *payloads.about(run))
    python, lib, workspace = tmp_path / "bin/python", tmp_path / "lib", tmp_path / "workspace"
    for folder in (python.parent, lib, workspace):
        folder.mkdir()
    packages = sysconfig.get_path("purelib")
    python.write_text(PYTHON.format(python=sys.executable, packages=packages, lib=lib))
    python.chmod(0o755)
    for module in ("bot", "pip", "venv"):
        (workspace / f"{module}.py").write_text("raise SystemExit('ran the workspace')")
    values = {
        "github.action_path": ROOT,
        "inputs.dry-run": ACTION["inputs"]["dry-run"]["default"],
        "inputs.token": job.pop("GITHUB_TOKEN"),
        "runner.temp": tmp_path / "runner temp",
        "steps.python.outputs.python-path": python,
    }
    job |= {"RUNNER_TEMP": str(values["runner.temp"]), "no_proxy": "127.0.0.1"}
    job |= {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}  # pip reads this one backwards
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        assert "${{" not in step["run"]
        assert step["run"].startswith("export LD_LIBRARY_PATH=")
        own = {
            name: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: str(values[found[1]]), value)
            for name, value in step["env"].items()
        }
        script = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        options = {"cwd": workspace, "env": os.environ | job | own, "timeout": 300}
        await asyncio.to_thread(subprocess.run, script, check=True, **options)
    assert "1 job failed" in pull.comments[0].body


def test_every_action_inside_is_pinned_to_a_commit():
    (used,) = [step["uses"] for step in ACTION["runs"]["steps"] if "uses" in step]
    assert re.fullmatch(r"actions/setup-python@[0-9a-f]{40}", used)


def test_the_docs_show_the_workflow_that_init_writes():
    assert workflow_text(["tests"], ["main", "release/*"], "OWNER/firstfail@COMMIT") == WORKFLOW


def test_the_workflow_is_safe_and_hears_all_that_a_workflow_can():
    assert "pull_request_target" not in load_yaml(WORKFLOW, "", workflow=True)["on"]
    workflow = load_yaml(WITH_EVERY_TRIGGER, "", workflow=True)
    assert workflow["jobs"]["firstfail"]["steps"] == [{"uses": "OWNER/firstfail@COMMIT"}]
    assert workflow["concurrency"] == {"group": "firstfail", "queue": "max"}
    grantable = (each for each in PERMISSIONS if each.name not in ("metadata", "workflows"))
    assert workflow["permissions"] == {e.name.replace("_", "-"): e.level for e in grantable}
    for event in ("pull_request_target", "issue_comment", "issues"):
        routes = (
            route for route in DISPATCHER.routes if route.event == event.removesuffix("_target")
        )
        assert set(workflow["on"][event]["types"]) == {a for route in routes for a in route.actions}


async def test_a_push_stands_for_the_merges_in_it(github, command, tmp_path):
    repo = github.add_repo("acme/lib", {"lib.py": "x = 1\n"})
    repo.branch("release/2.6")
    earlier, pull = (repo.open_pull(name, {f"{name}.py": "y = 1\n"}) for name in ("old", "fix"))
    for each in (earlier, pull):
        each.label("cherry-pick:release/2.6", by="maintainer")
        each.merge()
    push = {"ref": "refs/heads/main", "after": repo.branches["main"], "commits": []}
    push["repository"] = payloads.pull_request(pull)["repository"]
    done = await command("handle", env=job_environment(repo, tmp_path, "push", push))
    assert done.returncode == 0, done.stdout + done.stderr
    picks = [each.head for each in repo.pulls if each.base == "release/2.6"]
    assert picks == [f"firstfail/pick/{pull.number}/release/2.6"]


@needs(shutil.which("actionlint"), "actionlint")
def test_actionlint_accepts_the_workflow_and_the_action(tmp_path):
    """It reads an action only through a workflow of the same repository that uses it."""
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)

    def lint(uses):
        workflow = re.sub(r"OWNER/\S+", uses, WITH_EVERY_TRIGGER)
        (tmp_path / ".github/workflows/a.yml").write_text(workflow)
        command = ["actionlint", "-ignore", 'unexpected key "queue"']  # it is newer than 1.7
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert lint("./") == ""
    assert 'input "tokn" is not defined' in lint("./\n        with: { tokn: x }")


def test_a_host_that_builds_from_the_procfile_gets_the_package_and_git():
    def lines(name):
        return [line for line in (ROOT / name).read_text().splitlines() if line[:1] != "#"]

    assert (lines("requirements.txt"), lines("Aptfile")) == (["."], ["git"])
