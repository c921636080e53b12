"""The parts of Jenkins's replies that we read. Each plugin has a shape of its own."""

from __future__ import annotations

from msgspec import Struct, field

BUILD_TREE = (
    "_class,url,number,result,building,timestamp,duration,builtOn,"
    "actions[_class,causes[_class,user],revision[hash,pullHash],"
    "lastBuiltRevision[SHA1,branch[name]]],"
    "subBuilds[jobName,url,result],runs[url,number,result,builtOn,timestamp,duration]"
)
TESTS_TREE = (
    "suites[name,enclosingBlocks,cases[className,name,status,errorDetails,errorStackTrace]]"
)


class JenkinsReply(Struct, rename="camel"):
    pass


class Reason(JenkinsReply):
    kind: str = field(name="_class", default="")
    user: str | None = None


class Named(JenkinsReply):
    name: str | None = None


class Revision(JenkinsReply):
    sha: str | None = field(name="SHA1", default=None)
    hash: str | None = None
    pull_hash: str | None = None
    branch: tuple[Named, ...] = ()


class BuildAction(JenkinsReply):
    kind: str = field(name="_class", default="")
    causes: tuple[Reason, ...] = ()
    revision: Revision | None = None
    last_built_revision: Revision | None = None


class BuildReply(JenkinsReply):
    """`api/json` of a build. A matrix's cells and a multi-job's children have the same keys."""

    kind: str = field(name="_class", default="")
    url: str | None = None
    number: int | None = None
    job_name: str | None = None
    result: str | None = None
    building: bool = False
    timestamp: int | None = None
    duration: int | str | None = None
    """A multi-job gives its children's in words."""
    built_on: str | None = None
    actions: tuple[BuildAction | None, ...] = ()
    sub_builds: tuple[BuildReply, ...] = ()
    runs: tuple[BuildReply, ...] = ()
    build: BuildReply | None = None


class GraphStage(JenkinsReply):
    """A stage of the Pipeline Graph View plugin's `stages/tree`."""

    id: str | int
    name: str
    state: str
    children: tuple[GraphStage, ...] = ()
    next_sibling: GraphStage | None = None
    start_time_millis: int | None = None
    total_duration_millis: int | None = None
    agent: str | None = None


class GraphData(JenkinsReply):
    stages: tuple[GraphStage, ...]
    complete: bool = True


class Graph(JenkinsReply):
    data: GraphData


class ViewError(JenkinsReply):
    type: str | None = None
    message: str | None = None


class ViewNode(JenkinsReply):
    """A build, a stage or a step of the Pipeline Stage View plugin's `wfapi/describe`."""

    id: str
    name: str
    status: str
    exec_node: str | None = None
    error: ViewError | None = None
    start_time_millis: int | None = None
    duration_millis: int | None = None
    stages: tuple[ViewNode, ...] = ()
    stage_flow_nodes: tuple[ViewNode, ...] | None = None


class ViewLog(JenkinsReply):
    text: str | None = None
    """HTML."""


class CaseReply(JenkinsReply):
    name: str
    status: str
    class_name: str | None = None
    error_details: str | None = None
    error_stack_trace: str | None = None


class SuiteReply(JenkinsReply):
    name: str | None = None
    enclosing_blocks: tuple[str, ...] = ()
    """The ids of the stages around it, innermost first."""
    cases: tuple[CaseReply, ...] = ()


class TestReport(JenkinsReply):
    suites: tuple[SuiteReply, ...] = ()
