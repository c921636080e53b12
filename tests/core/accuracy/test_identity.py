import traceback

import pytest

from bot.core.accuracy.identity import compare, identify
from bot.core.accuracy.model import NEXT_FAILURE, Likeness
from bot.core.accuracy.tickets import compare_with_ticket

SAME, WORSE, MILDER, DIFFERENT, UNKNOWN = Likeness


def not_close(error, off=2, elements=4096):
    return (
        "AssertionError: Tensor-likes are not close!\n\n"
        f"Mismatched elements: {off} / {elements} (1%)\n"
        f"Greatest absolute difference: {error} at index (7,) (up to 0.001 allowed)\n"
        f"Greatest relative difference: {error} at index (7,) (up to 0 allowed)"
    )


def chained(inner, outer, explicit):
    try:
        try:
            raise inner
        except Exception as error:
            if explicit:
                raise outer from error
            raise outer  # noqa: B904
    except Exception:
        return traceback.format_exc()


ONE_ERROR = [
    ("ValueError: <Pool at 0x7f31aa02c0> is shut", "ValueError: <Pool at 0x55e0bb1d48> is shut"),
    (
        "FileNotFoundError: no '/tmp/pytest-of-ci/pytest-3/test_a0/w.bin'",
        r"FileNotFoundError: no 'C:\\Users\\ci\\AppData\\Local\\Temp\\pytest-9\\test_b0\\w.bin'",
    ),
    (
        "ImportError: no name 'Fin' (/opt/py3.11/site-packages/hull/parts.py)",
        "E   ImportError: no name 'Fin' (/Users/ci/env/hull/parts.py)",
    ),
    (
        "torch.OutOfMemoryError: Tried to allocate 2.00 GiB. GPU 0 is full. Process 811 has 9 MiB",
        "OutOfMemoryError: Tried to allocate 512.00 MiB. GPU 3 is full. Process 20 has 0 bytes",
    ),
    ("OSError: 10.0.3.4:4121 silent for 30.2s", "OSError: 10.0.9.77:5000 silent for 31s"),
    ("KeyError: 'keel'", chained(KeyError("keel"), OSError("failed after 3 attempts"), False)),
    (
        "java.io.IOException: disk is read-only",
        "java.lang.RuntimeException: java.io.IOException: disk is read-only\n\tat a.B.c(B.java:1)\n"
        "Caused by: java.io.IOException: disk is read-only\n\tat a.B.d(B.java:9)",
    ),
    (not_close(0.002), not_close(0.0031, off=9)),
    (
        not_close(0.002),
        "RuntimeError: Process 1 exited with error code 10 and exception:\n"
        'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    g()\n'
        + not_close(0.002),
    ),
]


@pytest.mark.parametrize(("first", "second"), ONE_ERROR)
def test_one_error_has_one_key(first, second):
    a, b = identify(first), identify(second)
    assert a.key and a.key == b.key
    assert compare(a, b) is SAME


@pytest.mark.parametrize(
    ("new", "known", "likeness"),
    [
        ("RuntimeError: peer hung up", "RuntimeError: bad shape", DIFFERENT),
        ("ValueError: size 1048576", "ValueError: size 2097152", DIFFERENT),
        ("OSError: no /a/fore/x.json", "OSError: no /a/aft/x.json", DIFFERENT),
        ("RuntimeError: in Net:\nno key 'a'", "RuntimeError: in Net:\nno key 'b'", DIFFERENT),
        (
            chained(OSError("no symbol a"), ImportError("no extension"), True),
            chained(OSError("no symbol b"), ImportError("no extension"), True),
            DIFFERENT,
        ),
        (f"KeyError: 'a'{NEXT_FAILURE}KeyError: 'b'", "KeyError: 'b'", DIFFERENT),
        ("KeyError: 'a'", not_close(0.002), DIFFERENT),
        (not_close(3.5), not_close(0.002), WORSE),
        (not_close("nan"), not_close(0.002), WORSE),
        (not_close(0.002) + NEXT_FAILURE + not_close(9.0), not_close(0.002), WORSE),
        (not_close(0.002), not_close(3.5), MILDER),
        (not_close(0.002), not_close("nan"), DIFFERENT),
        (not_close(0.002), "AssertionError: Tensor-likes are not close!", UNKNOWN),
        ("RuntimeError: peer hung up", "RuntimeError: peer h...", UNKNOWN),
    ],
)
def test_two_errors_are_never_one(new, known, likeness):
    a, b = identify(new), identify(known)
    assert a.key != b.key
    assert compare(a, b) is likeness


@pytest.mark.parametrize(
    ("new", "known", "likeness"),
    [
        (not_close(0.002, off=4000), not_close(0.002), WORSE),
        (not_close(0.002, elements=512), not_close(0.002), DIFFERENT),
        (
            "assert 3.0 > 40.0\n + where 3.0 = psnr()",
            "assert 39.8 > 40.0\n + where = psnr()",
            WORSE,
        ),
    ],
)
def test_compares_more_than_the_greatest_error(new, known, likeness):
    assert compare(identify(new), identify(known)) is likeness


@pytest.mark.parametrize(
    "message",
    [
        None,
        "AssertionError",
        "assert False",
        "AssertionError: False is not true",
        "Exception: giving up after 5 tries",
        "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2.",
    ],
)
def test_an_error_that_says_nothing_equals_no_other(message):
    error = identify(message)
    assert error.key is None
    assert compare(error, error) is UNKNOWN
    assert error.group("test_a") != error.group("test_b")


def test_only_an_error_outside_the_test_is_shared_between_tests():
    shared = {
        message: identify(message).group("test_a") == identify(message).group("test_b")
        for message in ("ImportError: no name 'Fin'", "assert 3 == 4", not_close(0.002))
    }
    assert list(shared.values()) == [True, False, False]


def test_the_text_is_the_innermost_error():
    assert identify(chained(OSError("no a"), ImportError("no b"), True)).text == "OSError: no a"
    assert identify(chained(OSError("no a"), KeyError("b"), False)).text == "KeyError: 'b'"


@pytest.mark.parametrize(
    ("ticket", "slight", "huge", "nan"),
    [
        ("test_a fails on MI300", UNKNOWN, UNKNOWN, UNKNOWN),
        ("It fails with `AssertionError: Tensor-likes are not close!`", UNKNOWN, UNKNOWN, UNKNOWN),
        (f"Seen today:\r\n```\r\n{not_close(0.003)}\r\n```\r\nNo idea why.", SAME, WORSE, WORSE),
        ("> " + not_close(0.003).replace("\n", "\n> "), SAME, WORSE, WORSE),
        (f"```\n{not_close(0.003)}\n{not_close('nan')}\n```", SAME, WORSE, SAME),
        ("About 1.5x the tolerance, and no NaNs.", SAME, WORSE, WORSE),
        ("The max abs error is 3e-3 since ROCm 6.2.", SAME, WORSE, WORSE),
        ("Results are off by 0.4%.", SAME, WORSE, WORSE),
        ("The kernel returns NaN in float16.", DIFFERENT, DIFFERENT, SAME),
        ("```\nRuntimeError: HIP error: invalid function\n```", DIFFERENT, DIFFERENT, DIFFERENT),
    ],
)
def test_compares_with_a_ticket(ticket, slight, huge, nan):
    found = [compare_with_ticket(identify(not_close(n)), ticket) for n in (0.002, 70.0, "nan")]
    assert found == [slight, huge, nan]


def test_a_ticket_may_quote_the_first_line_of_another_error():
    error = identify("RuntimeError: HIP error: invalid function\nCompile with more checks.")
    assert compare_with_ticket(error, "Got `RuntimeError: HIP error: invalid function`") is SAME
    assert compare_with_ticket(error, "It is off by 0.01.") is DIFFERENT
    assert compare_with_ticket(error, "It fails.") is UNKNOWN


@pytest.mark.parametrize(
    ("message", "known", "new", "likeness"),
    [
        ("RuntimeError: the kernel took {}, over its budget", "10.4 ms", "31.0 ms", SAME),
        ("RuntimeError: the kernel took {}, over its budget", "900 ms", "1.1 s", SAME),
        ("RuntimeError: the kernel took {}, over its budget", "10.4 ms", "9.5 s", DIFFERENT),
        ("OutOfMemoryError: Tried to allocate {}", "20.00 MiB", "40.00 GiB", DIFFERENT),
        ("OutOfMemoryError: Tried to allocate 20.00 MiB. {} is free", "3.25 MiB", "9 KiB", SAME),
        ("OSError: Failed to connect to example.com after {}", "3 ms", "130 ms", SAME),
        ("RuntimeError: Engine core failed. See root cause above.{}", "", "", UNKNOWN),
        ("RuntimeError: diverged, with a loss of {}", "0.051234", "91234.56789", DIFFERENT),
        ("RuntimeError: a worker died with status {}", "0xC0000005", "0xC0000135", DIFFERENT),
        ("org.opentest4j.AssertionFailedError at SolverTest.java:{}", "19", "88", UNKNOWN),
    ],
)
def test_a_figure_that_varies_still_counts_when_it_is_far_off(message, known, new, likeness):
    assert compare(identify(message.format(new)), identify(message.format(known))) is likeness
