"""What is offered for reproducing a failure."""

import subprocess
import sys

import pytest

from bot.core.logs.commands import in_folder
from tests.support.logs import facts_of, stamped, step

TEST = "tests/test_ops.py::test_gemm"
PYTEST = f"=== short test summary info ===\nFAILED {TEST} - KeyError: 'x'\n=== 1 failed in 1s ===\n"
CARGO = "test cuda::gemm ... FAILED\n"
GO = "--- FAIL: TestPool (0.00s)\nFAIL\tex.com/pool\t0.1s\n"
BAZEL = "//xla:gemm_test    FAILED in 3.2s\n"


def with_env(script, output, **variables):
    settings = "".join(f"  {name}: {value}\n" for name, value in variables.items())
    head = f"##[group]Run {script}\n{script}\nshell: bash\nenv:\n{settings}##[endgroup]\n"
    return stamped(f"{head}{output}\n##[error]Process completed with exit code 1.\n")


@pytest.mark.parametrize(
    ("script", "output", "command"),
    [
        ("pytest -x -n 4 --junitxml=a.xml --cov lib --tb short tests", PYTEST, f"pytest {TEST}"),
        ("pytest --runslow tests", PYTEST, f"pytest {TEST} --runslow"),
        ("pytest tests --device cuda -W error", PYTEST, f"pytest {TEST} --device cuda -W error"),
        ("pytest --dtype=bf16 | tee --append log", PYTEST, f"pytest {TEST} --dtype=bf16"),
        ("pytest --device cuda:0 tests", PYTEST, f"pytest {TEST} --device cuda:0"),
        ("pytest --backend $BACKEND --save out/a.json tests", PYTEST, f"pytest {TEST}"),
        ("pytest --snapshot-update --test-group 2 tests", PYTEST, f"pytest {TEST}"),
        ("mpirun -n 4 python -m pytest tests", PYTEST, f"mpirun -n 4 python -m pytest {TEST}"),
        ("mpirun -n $RANKS pytest tests", PYTEST, None),
        ("mpirun -n 2 sudo pytest tests", PYTEST, None),
        ("pytest --models=/mnt/models tests", PYTEST, None),
        ("pushd lib; pytest tests", PYTEST, f"pytest {TEST}"),
        ("pushd lib && pytest tests && popd", PYTEST, f"cd lib && pytest {TEST}"),
        ("pushd lib && make && popd && pytest tests", PYTEST, f"pytest {TEST}"),
        ("USE_KV_CACHE=0 pytest tests", PYTEST, f"USE_KV_CACHE=0 pytest {TEST}"),
        (
            "cargo test --release --features cuda -- --nocapture",
            CARGO,
            "cargo test --release --features cuda -- --exact cuda::gemm",
        ),
        ("go test -v -race ./...", GO, "go test -race -run '^TestPool$' ex.com/pool"),
        ("bazel test --config=cuda //...", BAZEL, "bazel test --config=cuda -- //xla:gemm_test"),
        ("cargo test --release && ./run_tests", GO, "go test -run '^TestPool$' ex.com/pool"),
    ],
)
def test_a_tests_command_keeps_what_the_jobs_own_had(script, output, command):
    assert [test.command for test in facts_of(step(script, output, 1)).tests] == [command]


def test_a_commands_own_variable_stays_among_too_many_others():
    others = {f"OPTION_{letter}": "1" for letter in "ABCDEFGHI"}
    [test] = facts_of(with_env("INTERPRET=1 pytest tests", PYTEST, **others)).tests
    assert test.command == f"INTERPRET=1 pytest {TEST}"


def test_a_script_has_its_steps_variables():
    log = with_env("python tests/run_test.py", "ValueError: no", BACKEND="flash")
    assert facts_of(log).script == "BACKEND=flash python tests/run_test.py"
    log = with_env("./ci/build.sh", "ValueError: no", UPLOAD_TO_PYPI="1", DRY_RUN="false")
    assert facts_of(log).script == "./ci/build.sh"
    log = with_env("make build && make test", "ValueError: no", BACKEND="flash")
    assert facts_of(log).script == "export BACKEND=flash\nmake build && make test"


def test_a_discovered_tests_command_runs_it_again(tmp_path):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/test_ops.py").write_text(
        "import unittest\nclass T(unittest.TestCase):\n"
        "    def test_a(self): self.fail('no')\n    def test_b(self): pass\n"
    )

    def run(command):
        words = [sys.executable, *command.split()[1:]]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stderr

    script = "python -m unittest discover -s checks"
    [test] = facts_of(step(script, run(script), 1)).tests
    assert "Ran 1 test" in (again := run(test.command))
    assert "AssertionError: no" in again


@pytest.mark.parametrize(
    ("script", "is_offered"),
    [
        ("make -C build -j 4 all test", True),
        ("npm run test:unit", True),
        ("./gradlew build check", True),
        ("python tests/run_test.py --shard 2 tests/test_upload.py", True),
        ("./ci/build_wheel.sh --upload", False),
        ("./gradlew build publishToSonatype", False),
        ("./gradlew build dockerPush", False),
        ("PUBLISH=1 ./ci/build.sh", False),
        ("make build release", False),
        ("make -k release test", False),
        ("make test announce", False),
        ("make distclean test", False),
        ("bash ci/checkout_pr.sh", False),
    ],
)
def test_a_script_is_offered_only_if_all_of_it_builds_or_tests(script, is_offered):
    assert facts_of(step(script, "error: no", 1)).script == (script if is_offered else None)


@pytest.mark.parametrize(
    ("command", "folder", "whole"),
    [
        ("make test", "./lib/", "cd lib && make test"),
        ("make test", "${{ github.workspace }}", "make test"),
        ("cd lib && pytest", "lib", "cd lib && pytest"),
        ("make test", "${{ matrix.package }}", None),
        ("make test", "a/../..", None),
        ("python test/test_a.py T.test_a", "test", "python test/test_a.py T.test_a"),
        ("make test", "-", None),
    ],
)
def test_a_command_starts_in_its_steps_folder(command, folder, whole):
    assert in_folder(command, folder) == whole
