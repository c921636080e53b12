"""Hold the stand-in and its callers to GitHub's published REST and webhook schemas.

    async with checked_standin(tmp_path) as github: ...

Which models belong to a route is read from githubkit's generated client, not told by the
stand-in, so a route or query parameter that GitHub lacks is a violation too.
"""

import ast
import json
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from importlib.resources import files
from typing import Union

from githubkit.compat import GitHubModel
from pydantic import TypeAdapter, ValidationError

from bot.demo.standin import Delivery, StandIn

VERSION = "2022-11-28"
PACKAGE = "githubkit_schemas.v" + VERSION.replace("-", "_")
AREAS = ("actions", "apps", "checks", "git", "issues", "pulls", "reactions", "repos", "users")
SLASHED = ("{path}", "{ref}", "{branch}", "{basehead}", "{name}")

# Models load on first use and inherit this. Those that the schema leaves open stay open.
GitHubModel.model_config["extra"] = "forbid"


@dataclass(frozen=True)
class Operation:
    method: str
    template: str
    source: str

    @cached_property
    def _pattern(self):
        parts = (
            ".*" if part in SLASHED else "[^/]+" if part.startswith("{") else re.escape(part)
            for part in self.template.split("/")
        )
        return re.compile("/".join(parts))

    def matches(self, path):
        return self._pattern.fullmatch(path + "/" * path.endswith("/contents"))


@cache
def _operations():
    """The most specific first."""
    found = []
    for area in AREAS:
        text = files(PACKAGE).joinpath(f"rest/{area}.py").read_text(encoding="utf-8")
        for function in re.split(r"\n    (?:@overload\n    )?(?:async )?def ", text):
            if line := re.search(r"^ {8}(GET|POST|PUT|PATCH|DELETE) (/\S*)$", function, re.M):
                found.append(Operation(*line.groups(), "def " + function))
    return sorted(found, key=lambda each: -len(re.sub(r"{\w+}", "", each.template)))


@cache
def _operation(method, path):
    fits = (each for each in _operations() if each.method == method and each.matches(path))
    return next(fits, None)


@cache
def _contract(operation):
    """The query parameters, and the types of the request's body and of the reply."""
    parameters, body, reply = set(), None, None
    for node in ast.walk(ast.parse(operation.source)):
        match node:
            case ast.Assign([ast.Name("params")], ast.Dict(keys)):
                parameters = {key.value for key in keys}
            case ast.Call(ast.Name("type_validate_python"), [kind, _]):
                body = ast.unparse(kind)
            case ast.keyword("response_model", kind):
                reply = ast.unparse(kind)
    if operation.template.endswith("/{issue_number}/events"):
        reply = "list[IssueEvent]"  # the route's own list of kinds lacks closed and merged
    return parameters, body, reply


class _Models(dict):
    def __missing__(self, name):
        return getattr(import_module(f"{PACKAGE}.models"), name)


@cache
def _adapter(expression):
    return TypeAdapter(eval(expression, {}, _Models(Union=Union, list=list, str=str)))


def _webhook_model(event, action):
    return "Webhook" + f"{event}_{action or ''}".title().replace("_", "")


class SchemaCheck:
    """An observer for `github.observers`. What it finds is in `violations`."""

    def __init__(self):
        self.violations = []

    def __call__(self, seen):
        if isinstance(seen, Delivery):
            self._delivery(seen)
        elif seen.request.kind == "rest":
            self._exchange(seen)

    def _delivery(self, delivery):
        model = _webhook_model(delivery.event, delivery.payload.get("action"))
        self._validate(f"webhook {delivery.event}", model, json.dumps(delivery.payload))

    def _exchange(self, seen):
        request = seen.request
        if not (operation := _operation(request.method, re.sub(r"\d+", "1", request.path))):
            self.violations.append(f"{request}: GitHub has no such route")
            return
        parameters, body, reply = _contract(operation)
        if seen.headers.get("X-GitHub-Api-Version") != VERSION:
            self.violations.append(f"{request}: does not ask for API version {VERSION}")
        if unknown := request.query.keys() - parameters:
            self.violations.append(f"{request}: unknown query parameters {sorted(unknown)}")
        if body and seen.body:
            self._validate(f"{request}: request", body, seen.body)
        if seen.reply_type != "application/json":
            return
        if request.status >= 300:
            model = "ValidationError" if request.status == 422 else "BasicError"
            error = json.loads(seen.reply)
            if request.status == 422:
                del error["status"]  # GitHub sends it; only this one schema leaves it out
            self._validate(f"{request}: error", model, json.dumps(error))
        elif reply:
            self._validate(f"{request}: reply", reply, seen.reply)

    def _validate(self, what, expression, text):
        try:
            _adapter(expression).validate_json(text, strict=True)
        except AttributeError:
            self.violations.append(f"{what}: GitHub has no schema {expression}")
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:12])
            self.violations.append(f"{what} is no {expression}: " + "; ".join(faults))


@asynccontextmanager
async def checked_standin(folder):
    """A stand-in that fails on exit if anything broke a schema.

    A test that sends nonsense on purpose calls `github.observers.clear()` first.
    """
    check = SchemaCheck()
    async with StandIn(folder) as github:
        github.observers.append(check)
        yield github
    assert not check.violations, "\n".join(dict.fromkeys(check.violations))
