"""Each sample has one failing test, beside lines that must not be taken for one."""

import pytest

from tests.support.logs import facts_of, stamped

RULE, HEAVY = "-" * 78, "=" * 78
SAMPLES = [
    ("unity", "t.c:3:test_a:PASS\nt.c:9:test_b:FAIL: Expected 1", "test_b", "Expected 1"),
    ("check", "t.c:3:P:Core:a:0: Passed\nt.c:9:F:Core:sums:0: too big", "sums", "too big"),
    (
        "qt",
        "XFAIL  : T::a() known\nFAIL!  : T::b(row) differ\n   Loc: [t.cpp(3)]",
        "T::b(row)",
        "differ",
    ),
    ("zig", "error: 'ops.test.sums' failed: expected 3", "ops.test.sums", "expected 3"),
    ("deno", "sums => ./a.ts:1:6\nerror: no\n FAILURES\nmap => ./b.ts:2:1", "sums", "error: no"),
    ("playwright", "  1) a.spec.ts:3:1 \u203a pays\n    no", "a.spec.ts \u203a pays", "no"),
    ("uvu", '   FAIL  math  "sums"\n    too big\n  Total: 2', "sums", "too big"),
    (
        "ava",
        "  ✘ [fail]: sums up too big\n  ✔ [expected fail] b\n  ─\n  sums up\n  1 test failed",
        "sums up",
        "too big",
    ),
    (
        "cucumber",
        "1) Scenario: pays # a.feature:2\n   ✖ Then paid\n"
        "1) Scenario: b # a.feature:9\n   ? Given x",
        "pays",
        "✖ Then paid",
    ),
    (
        "test.py",
        "=== release test-fs ===\nPath: fs/test-fs\nCommand: x",
        "test-fs",
        "Path: fs/test-fs",
    ),
    (
        "prove",
        "t/a.t (Wstat: 0 Tests: 1 Failed: 0)\n  TODO passed: 1\n"
        "t/b.t (Wstat: 256 Tests: 2 Failed: 1)\n  Failed test:  2",
        "t/b.t",
        "Failed test:  2",
    ),
    (
        "robot",
        f"Logs In :: Why   | FAIL |\n1 != 2\n{RULE}\nShop   | FAIL |\n1 test, 0 passed\n{HEAVY}",
        "Logs In",
        "1 != 2",
    ),
    ("pester", "  [-] sums 12ms (9ms|3ms)\n   too big\n  [+] b 1ms", "sums", "too big"),
    (
        "pest",
        "   FAILED  Unit\\Cart > it sums   Error\n  no\n  at a.php:3",
        "Unit\\Cart > it sums",
        "no",
    ),
    ("busted", "[  FAILED  ] a_spec.lua @ 3: sums\ntoo big\nstack traceback:", "sums", "too big"),
    ("munit", "==> X ops.Suite.sums 0.01s too big", "ops.Suite.sums", "too big"),
    ("clojure", "FAIL in (sums) (ops.clj:7)\nexpected: 3\n\nRan 2 tests", "sums", "expected: 3"),
    ("hspec", '  To rerun use: --match "/Ops/sums/" --seed 1', "Ops/sums", None),
    ("forge", "[FAIL: too big] test_Sums() (gas: 81)", "test_Sums()", "too big"),
    ("doctest.py", 'File "a.py", line 2, in a.add\nFailed example:\n    add()', "a.add", "add()"),
    ("dart", "##[group]❌ a_test.dart: sums (failed)\nno\n##[endgroup]\n✅ b", "sums", "no"),
    ("dart", "##[group]❌ loading test/a_test.dart (failed)", "test/a_test.dart", None),
    ("swift", "Ops\n    ✓ testA (0.1 seconds)\n    ✗ testSums, too big", "testSums", "too big"),
    ("swift", "Test case 'Ops.testSums()' failed on 'Clone 1' (0.1 seconds)", "Ops/testSums", None),
    ("minitest", "Failure:\nOps#test_: sums.  [ops.rb:3]\ntoo big", "Ops#test_: sums.", "too big"),
    ("tap", "ok 1   + joins      9 ms\nnot ok 2   + sums      12 ms", "sums", None),
    ("cargo", "  Running `/w/deps/ops-1f --skip slow`\ntest sums ... FAILED", "sums", None),
]


@pytest.mark.parametrize(("runner", "output", "name", "said"), SAMPLES, ids=[s[0] for s in SAMPLES])
def test_the_failing_test_is_named(runner, output, name, said):
    [test] = facts_of(stamped(f"Starting\n{output}")).tests
    assert (test.runner, test.id, test.message) == (runner, name, said)


def test_a_numbered_line_is_found_however_it_is_indented():
    """Hyperscan once missed it at some offsets."""
    for width in range(20):
        lines = ("  1 failing", "", "  1) sums:", "     Error: no luck")
        facts = facts_of(stamped("Starting\n" + "\n".join(" " * width + line for line in lines)))
        assert [test.id for test in facts.tests] == ["sums"], width
