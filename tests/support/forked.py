"""Child processes that start in milliseconds, by forking one that has imported firstfail already.

Each has its own environment, folder, streams and signals, as a process started afresh would.
"""

import asyncio
import multiprocessing
import os
import subprocess
import sys
import threading
from contextlib import ExitStack, chdir
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from subprocess import PIPE, STDOUT, CompletedProcess, TimeoutExpired
from tempfile import NamedTemporaryFile, TemporaryDirectory

import pytest

import bot.__main__
from bot.cli import main

_PATIENCE = 300
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


class Forked:
    """Runs `sys.exit(function(*arguments))`, with as much of `Popen`'s interface as tests use.

    A stream is a path, or one end of a `Pipe`.
    """

    def __init__(
        self, function, *arguments, env, cwd=None, stdin=os.devnull, stdout=os.devnull, stderr
    ):
        call = (function, arguments, dict(env), cwd or Path.cwd(), (stdin, stdout, stderr))
        process = self._process = _FORKS.Process(target=_child, args=call, daemon=True)
        _start_the_fork_server()
        process.start()
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise TimeoutExpired(f"process {self.pid}", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


@cache
def _start_the_fork_server():
    with chdir(Path(__file__).parents[2]):  # where it finds `tests`
        forkserver.ensure_running()


class AsyncForked:
    """A `Forked` with piped output, and as much of asyncio's `Process` as tests use."""

    def __init__(self, process, stdout, stderr):
        self._process, self.stdout, self.stderr = process, stdout, stderr
        self.pid, self.kill, self.terminate = process.pid, process.kill, process.terminate
        self.send_signal = process.send_signal

    @classmethod
    async def start(cls, function, *arguments, env):
        (out, stdout), (err, stderr) = (multiprocessing.Pipe(duplex=False) for _ in range(2))
        with out, stdout, err, stderr:
            process = Forked(function, *arguments, env=env, stdout=stdout, stderr=stderr)
            return cls(process, await _reader(out), await _reader(err))

    @property
    def returncode(self):
        return self._process.poll()

    async def wait(self):
        return await asyncio.to_thread(self._process.wait)


async def _reader(connection):
    reader = asyncio.StreamReader(limit=1 << 22)
    protocol, pipe = asyncio.StreamReaderProtocol(reader), os.dup(connection.fileno())
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, os.fdopen(pipe, "rb"))
    return reader


def run_command(arguments, *, stdin, cwd, env):
    """Run the command line to its end, and return what `subprocess.run` would."""
    with TemporaryDirectory() as folder:
        streams = {name: Path(folder, name) for name in ("stdin", "stdout", "stderr")}
        streams["stdin"].write_bytes(stdin)
        status = Forked(main, arguments, env=env, cwd=cwd, **streams).wait(_PATIENCE)
        output = (streams[name].read_bytes() for name in ("stdout", "stderr"))
        return CompletedProcess(arguments, status, *output)


def python(*arguments, cwd=None, env=os.environ):
    """Run `python ARGUMENTS`, forked if that is pytest. Both streams are in `stdout`, as text."""
    if arguments[:2] != ("-m", "pytest"):
        options = {"stdout": PIPE, "stderr": STDOUT, "encoding": "utf-8"}
        return subprocess.run([sys.executable, *arguments], cwd=cwd, env=env, **options)
    with NamedTemporaryFile() as output:
        streams = {"stdout": output.name, "stderr": output.name}
        status = Forked(_pytest, arguments[2:], env=env, cwd=cwd, **streams).wait(_PATIENCE)
        return CompletedProcess(arguments, status, output.read().decode())


def _pytest(arguments):
    sys.path[:1] = [str(Path.cwd()), *filter(None, [os.environ.get("PYTHONPATH")])]
    sys.argv[1:], sys.dont_write_bytecode = arguments, True
    for name in [name for name in sys.modules if name.partition(".")[0] == "tests"]:
        del sys.modules[name]  # the project under test may have a package of that name
    return pytest.console_main()


def _child(function, arguments, env, cwd, streams):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    with ExitStack() as opened:
        for number, stream in enumerate(streams):
            if isinstance(stream, str | Path):
                stream = opened.enter_context(Path(stream).open("ab" if number else "rb"))
            os.dup2(stream.fileno(), number)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, encoding="utf-8", closefd=False)
    sys.modules["__main__"] = bot.__main__  # which worker processes import
    multiprocessing.current_process().daemon = False  # or it couldn't have children
    threading.Thread(target=_end_with_the_tests, daemon=True).start()
    sys.exit(function(*arguments))


def _end_with_the_tests():
    multiprocessing.parent_process().join()
    os._exit(1)
