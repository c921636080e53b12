"""Find the jobs that passed on a commit, in every workflow, and what they did with a test."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bot.core.reports.model import Status
from bot.core.reports.names import same_test, short_name
from bot.core.runs.choosing import is_of_branch, newest
from bot.core.runs.model import Job, Run
from bot.core.runs.read.rest import from_rest
from bot.edges.github import actions
from bot.features.skips.conditions import Condition
from bot.features.skips.scope import OtherJob
from bot.work.builds.stored import builds_of
from bot.work.context import Project
from bot.work.findings.gather.results import results_in
from bot.work.findings.gather.runs import runs_of
from bot.work.machines import Machine, machine_of


@dataclass(frozen=True, slots=True)
class GreenJobs:
    project: Project
    runs: Sequence[Run]
    machines: Mapping[Job, Machine]

    @classmethod
    async def beside(cls, project: Project, run: Run) -> Self:
        repo, sha = project.repo, run.head_sha or ""
        documents = await runs_of(repo, sha)
        others = [
            documents[each]
            for each in newest(each for each in documents if is_of_branch(each, repo.name))
            if each.workflow_id != run.workflow_id and each.conclusion != "skipped"
            if not project.is_trial(each)  # its jobs are green whatever their tests do
        ]
        listed = await asyncio.gather(*(actions.jobs(repo, each) for each in others))
        pairs = zip(others, listed, strict=True)
        runs = [run, *(from_rest({"run": each, "jobs": jobs}) for each, jobs in pairs)]
        builds = (found.explanation.run for found in await builds_of(project, sha, run.head_branch))
        runs += [build for build in builds if build.path != run.path]
        machines = {
            job: machine_of(job, each.name, project.config.platforms)
            for each in runs
            for job in each.jobs
            if job.conclusion == "success" and job.steps
        }
        return cls(project, runs, machines)

    async def reached_by(
        self, conditions: Collection[Condition], test: str, steps: Collection[str]
    ) -> list[OtherJob]:
        """Read the results of just the jobs that a skip would reach, those with `steps` first."""
        found = []
        for run in self.runs:
            passed = {
                job: frozenset(step.name for step in job.steps if step.conclusion == "success")
                for job in run.jobs
                if job in self.machines
                if any(each.may_hold_on(self.machines[job]) for each in conditions)
            }
            jobs = sorted(passed, key=lambda job: passed[job].isdisjoint(steps))
            statuses = await self._statuses(run, jobs, test) if jobs else {}
            found += [OtherJob(self.machines[job], passed[job], statuses.get(job)) for job in jobs]
        return found

    async def _statuses(self, run: Run, jobs: Sequence[Job], test: str) -> dict[Job, Status]:
        sources = await results_in(self.project, run, jobs, [short_name(test)])
        statuses: dict[Job, Status] = {}
        for source in sources:
            for result in source.tests:
                is_news = source.job and statuses.get(source.job) is not Status.PASSED
                if source.job and is_news and same_test(result.id, test):
                    statuses[source.job] = result.status
        return statuses
