"""Ways to write a test, each with the skip to try on it and the edit that it should get."""

from dataclasses import dataclass, field

from tests.support.skipping import as_bytes

MAIN = '\n\nif __name__ == "__main__":\n    unittest.main()\n'


@dataclass
class Case:
    source: bytes
    name: str
    form: str
    """`decorator`, `guard`, `hook`, `fixture` or `hook fixture`."""
    options: dict = field(default_factory=dict)
    hits: tuple | None = None
    """The tests whose outcome must change, if not just `name`."""
    others: dict = field(default_factory=dict)
    """More files. In them and in the source, `MODULE` stands for the case's module."""


def case(source, name, form, hits=None, others=None, **options):
    return Case(as_bytes(source), name, form, options, hits, others or {})


def script(source):
    """A unittest file around the source."""
    return b"import unittest\n\n\n" + as_bytes(source).rstrip(b" ") + MAIN.encode()


PLAIN = script("""
    class TestA(unittest.TestCase):
        def test_x(self):
            self.fail()

        def test_x_more(self):
            self.assertTrue(self)


    class TestB(unittest.TestCase):
        def test_x(self):
            self.assertTrue(self)
""")

INHERITED = script('''
    class TestA(unittest.TestCase):
        good = True

        def test_x(self):
            """A docstring stays first."""
            assert self.test_x.__doc__.startswith("A docstring")
            assert self.good


    class TestB(TestA):
        good = False


    class TestC(TestB):
        good = True
''')

BROKEN_SET_UP = INHERITED.replace(
    b"    good = False\n", b"    def setUp(self):\n        assert self.__class__ is not TestB\n"
)

GENERATED = script("""
    def parametrize(*values):
        def mark(function):
            function.values = values
            return function

        return mark


    def instantiate_parametrized_tests(cls):
        for name, test in list(vars(cls).items()):
            if hasattr(test, "values"):
                delattr(cls, name)
                for value in test.values:
                    setattr(cls, f"{name}_{value}", lambda s, t=test, v=value: t(s, v))


    class TestNN(unittest.TestCase):
        @parametrize("3D_train_NCHW_vs_native_mixed_float16", "cpu_float16", "0.5 [a::b]")
        def test_batchnorm(self, type):
            # A comment stays with its line.
            assert "native" not in type


    instantiate_parametrized_tests(TestNN)
""")
LONG = "TestNN::test_batchnorm_3D_train_NCHW_vs_native_mixed_float16"

DEVICES = script("""
    def instantiate_device_type_tests(generic, scope):
        del scope[generic.__name__]
        for device in ("cpu", "meta"):
            tests = {f"test_sum_{device}": lambda self, d=device: generic.test_sum(self, d)}
            name = generic.__name__ + device.upper()
            scope[name] = type(name, (unittest.TestCase,), tests)


    class TestScan(unittest.TestCase):
        def test_sum(self, device):
            assert device == "cpu"


    instantiate_device_type_tests(TestScan, globals())
""")

LOOP = script("""
    class TestA(unittest.TestCase):
        pass


    def check(self):
        assert "tanh" not in self.id()


    for op in ("tan", "tanh", "tanh_half", 'caf\\xe9 "q" \\\\'):
        setattr(TestA, f"test_{op}", check)
""")

OWN_RUN = script("""
    class Logged(unittest.TestCase):
        def run(self, result=None):
            self.logged = True
            return super().run(result)


    class TestA(unittest.TestCase):
        __slots__ = ()

        def test_x(self):
            assert self.logged


    class TestB(TestA, Logged):
        def __call__(self, *args, **kwargs):
            self.called = True
            return super().__call__(*args, **kwargs)

        def run(self, *args, **kwargs):
            self.own = True
            return super().run(*args, **kwargs)

        def test_y(self):
            assert self.own and self.called and self.logged
""")

SHARED = script("""
    class TestA(unittest.TestCase):
        def test_x(self):
            assert self._testMethodName != "test_x"

        def test_calls(self):
            self.test_x()

        test_alias = test_x
""")

IDS = r"""
    import pytest


    @pytest.mark.parametrize("value", ["a b", "a::b", "caf\xe9", 'q"', "1.5", "[0]", "*"])
    def test_ids(value):
        assert value != "a b"


    @pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
    @pytest.mark.parametrize("size", [1, 11])
    def test_mm(size, dtype):
        assert (size, dtype) != (1, "float16")
"""

CLASSES = """
    import pytest


    class TestA:
        good = False

        def test_x(self):
            assert self.good

        class TestInner:
            def test_x(self):
                assert pytest


    class TestB(TestA):
        good = True


    TestAlias = TestB
"""

FUNCTIONS = """
    import pytest


    def test_x():  # a trailing comment
        assert not pytest


    def test_x_more(tmp_path):
        assert tmp_path
"""

ABSL = script("""
    class TestA(parameterized.TestCase):
        @parameterized.named_parameters(("f16", 1), ("f16 padded", 0))
        def test_conv(self, error):
            assert not error

        @parameterized.parameters(0, 1)
        def test_pad(self, error):
            assert not error
""").replace(b"\n\n\n", b"\n\nfrom absl.testing import parameterized\n\n\n", 1)

EXPANDED = script("""
    class TestA(unittest.TestCase):
        @parameterized.expand([("max", 0), ("mean", 1)])
        def test_pool(self, name, error):
            assert not error


    class TestB(unittest.TestCase):
        @parameterized.expand([(0,), (1,)], name_func=lambda f, n, p: f"test_a_{n}")
        def test_b(self, error):
            assert not error

        @parameterized.expand([("max",)])
        def test_a(self, name):
            assert name


    @parameterized_class(("name", "error"), [("f32", 0), ("f16", 1)])
    class TestC(unittest.TestCase):
        def test_x(self):
            assert not self.error
""").replace(
    b"\n\n\n", b"\n\nfrom parameterized import parameterized, parameterized_class\n\n\n", 1
)

SUBCLASS = """
    import MODULE


    class TestA(MODULE.TestA):
        pass
"""

ELSEWHERE = script("""
    class TestA(Base):
        good = False


    class TestB(Base):
        good = True
""").replace(b"\n\n\n", b"\n\nfrom base_MODULE import Base\n\n\n", 1)
BASE = {
    "base_MODULE.py": """
        import unittest


        class Base(unittest.TestCase):
            good = True

            def test_x(self):
                assert self.good
    """
}

X = "TestA::test_x"
UNDER_IF = PLAIN.replace(b"\n\nclass TestB", b"\nif unittest:\n\n    class TestB").replace(
    b"TestCase):\n    def test_x(self):\n        self.assertTrue",
    b"TestCase):\n        def test_x(self):\n            self.assertFalse",
)
LATE = (
    PLAIN + b"\n\nclass TestLate(unittest.TestCase):\n    def test_x(self):\n        self.fail()\n"
)

BARE_MAIN = b"if __spec__ is None:\n    unittest.main()"

IN_BLOCK = {"xfail": True, "on": ["lab"]}
"""unittest has no short way to expect a failure on one platform, so this needs the block."""

CASES = {
    "plain": case(PLAIN, X, "decorator"),
    "short_reason": case(PLAIN, X, "decorator", reason="off"),
    "long_reason": case(PLAIN, X, "decorator", reason="the sum of many halves drifts," * 9),
    "plain_xfail": case(PLAIN, X, "decorator", xfail=True),
    "on_platform": case(PLAIN, X, "hook", on=["lab", "nowhere"]),
    "off_platform": case(PLAIN, X, "hook", hits=(), on=["nowhere"]),
    "platform_not_asked": case(LOOP, "TestA::test_absent", "hook", hits=(), on=["asks-device"]),
    "tabs": case(PLAIN.replace(b"    ", b"\t"), X, "hook", **IN_BLOCK),
    "tabs_guard": case(INHERITED.replace(b"    ", b"\t"), "TestB::test_x", "guard"),
    "two_spaces": case(GENERATED.replace(b"    ", b"  "), LONG, "guard", on=["lab"]),
    "crlf_bom": case(b"\xef\xbb\xbf" + LOOP.replace(b"\n", b"\r\n"), "TestA::test_tanh", "hook"),
    "latin1": case(b"# coding: latin-1\n# \xb5\x85\n" + PLAIN, X, "decorator"),
    "form_feed": case(PLAIN.replace(b"\n\nif", b"\n\f\nif"), X, "hook", **IN_BLOCK),
    "form_feed_def": case(FUNCTIONS.replace("def", "\fdef"), "test_x", "decorator"),
    "late_glob": case(
        LATE, "Test*::test_x", "hook", (X, "TestB::test_x", "TestLate::test_x"), glob=True
    ),
    "guard_comment": case(PLAIN.replace(b"\nif", b"\n# Run.\nif"), X, "hook", **IN_BLOCK),
    "reversed_guard": case(
        PLAIN.replace(b'__name__ == "__main__"', b"'__main__' == __name__"), X, "hook", **IN_BLOCK
    ),
    "guard_on_top": case(
        PLAIN.replace(b"\n\n\n", b'\n\nif __name__ == "__main__":\n    print()\n\n\n', 1),
        X,
        "hook",
        **IN_BLOCK,
    ),
    "two_guards": case(LATE + MAIN.encode(), X, "guard", on=["lab"]),
    "guard_comes_first": case(
        b'if __name__ == "__main__":\n    print()\n' + FUNCTIONS.replace("\n    ", "\n").encode(),
        "test_x",
        "guard",
        on=["lab"],
    ),
    "bare_main": case(
        PLAIN.replace(b'if __name__ == "__main__":\n    unittest.main()', BARE_MAIN),
        X,
        "hook",
        **IN_BLOCK,
    ),
    "class_after_guard": case(LATE, "TestLate::test_x", "hook", **IN_BLOCK),
    "class_before_guard": case(LATE, X, "hook", **IN_BLOCK),
    "formatter_off": case(
        b"# fmt: off\n" + PLAIN.replace(b"main()", b"main( )"), X, "hook", **IN_BLOCK
    ),
    "one_line_def": case(
        PLAIN.replace(b":\n        self.fail", b": self.fail"), X, "hook", on=["lab"]
    ),
    "module_alias": case(
        PLAIN.replace(b"unittest.", b"ut.").replace(b"unittest\n", b"unittest as ut\n"),
        X,
        "decorator",
    ),
    "from_import": case(
        PLAIN.replace(b"unittest.", b"").replace(
            b"import unittest", b"from unittest import TestCase, main"
        ),
        X,
        "hook",
        **IN_BLOCK,
    ),
    "under_if": case(UNDER_IF, "TestB::test_x", "decorator"),
    "under_if_xfail": case(UNDER_IF, "TestB::test_x", "hook", **IN_BLOCK),
    "base": case(INHERITED, X, "guard"),
    "inherited": case(INHERITED, "TestB::test_x", "guard"),
    "inherited_xfail": case(INHERITED, "TestB::test_x", "hook", xfail=True),
    "broken_set_up": case(BROKEN_SET_UP, "TestB::test_x", "hook"),
    "subclass_elsewhere": case(PLAIN, X, "guard", others={"MODULE_sub.py": SUBCLASS}),
    "base_elsewhere": case(ELSEWHERE, X, "hook", others=BASE),
    "imported_class": case(ELSEWHERE, "Base::test_x", "hook fixture", others=BASE),
    "generated": case(GENERATED, LONG, "guard"),
    "generated_odd": case(GENERATED, "TestNN::test_batchnorm_0.5 [a::b]", "guard"),
    "generated_misspelt": case(GENERATED, "TestNN::test_batchnorm_flaot16", "guard", hits=()),
    "generated_glob": case(
        GENERATED,
        "TestNN::test_batchnorm_*_float16",
        "guard",
        hits=(LONG, "TestNN::test_batchnorm_cpu_float16"),
        glob=True,
    ),
    "device": case(DEVICES, "TestScanMETA::test_sum_meta", "guard"),
    "device_xfail": case(DEVICES, "TestScanMETA::test_sum_meta", "hook", xfail=True),
    "device_absent": case(DEVICES, "TestScanCUDA::test_sum_cuda", "hook", hits=(), xfail=True),
    "device_glob": case(
        DEVICES, "TestScan*::*_meta", "hook", hits=("TestScanMETA::test_sum_meta",), glob=True
    ),
    "whole_file": case(
        PLAIN, "*", "hook", hits=(X, "TestA::test_x_more", "TestB::test_x"), glob=True
    ),
    "loop": case(LOOP, "TestA::test_tanh", "hook"),
    "loop_xfail": case(LOOP, "TestA::test_tanh", "hook", xfail=True, on=["lab"]),
    "loop_odd": case(LOOP, 'TestA::test_café "q" \\', "hook"),
    "other_bases_run": case(OWN_RUN, X, "hook", xfail=True),
    "own_run": case(OWN_RUN, "TestB::test_x", "guard"),
    "shared_function": case(SHARED, X, "guard"),
    "shared_xfail": case(SHARED, X, "hook", xfail=True),
    "method_alias": case(SHARED, "TestA::test_alias", "hook"),
    "coroutine": case(
        INHERITED.replace(b"TestCase", b"IsolatedAsyncioTestCase").replace(b"def", b"async def"),
        "TestB::test_x",
        "guard",
    ),
    "swallowing_decorator": case(
        script("""
            def retry(test):
                def again(self):
                    try:
                        test(self)
                    except Exception as error:
                        raise AssertionError from error

                return again


            class TestA(unittest.TestCase):
                @retry
                def test_x(self):
                    self.fail()
        """),
        X,
        "decorator",
    ),
    "in_threads": case(
        """
        from threading import Thread

        import pytest


        def run_in_parallel(test):
            def twice(n):
                thread = Thread(target=test, args=[n])
                thread.start()
                thread.join()
                test(n)

            return twice


        @pytest.mark.parametrize("n", [1, 2])
        @run_in_parallel
        def test_x(n):
            assert n
        """,
        "test_x[1]",
        "fixture",
    ),
    "factory_base": case(
        PLAIN.replace(b"TestA(unittest.TestCase)", b"TestA(max([unittest.TestCase]))"),
        X,
        "decorator",
    ),
    "factory_plain": case(
        'TestA = type("TestA", (), {"test_x": lambda self: None, "run": 1})\n', X, "hook fixture"
    ),
    "absl": case(ABSL, "TestA::test_conv_f16", "guard"),
    "absl_space": case(ABSL, "TestA::test_conv_f16 padded", "guard"),
    "absl_counted": case(ABSL, "TestA::test_pad1", "hook", xfail=True),
    "expand": case(EXPANDED, "TestA::test_pool_1_mean", "guard"),
    "expand_named": case(EXPANDED, "TestB::test_a_1", "hook"),
    "copied_class": case(EXPANDED, "TestC_1_f16::test_x", "guard"),
    "function": case(FUNCTIONS, "test_x", "decorator"),
    "function_xfail": case(FUNCTIONS, "test_x", "decorator", xfail=True, reason="drifts " * 30),
    "function_on": case(FUNCTIONS, "test_x_more", "guard", on=["lab"]),
    "function_imported": case(
        FUNCTIONS, "test_x", "fixture", others={"MODULE_gpu.py": "from MODULE import *\n"}
    ),
    "no_pytest_import": case("def test_x():\n    assert not test_x", "test_x", "decorator"),
    "function_in_script": case(
        PLAIN.replace(b"\nif", b"\ndef test_f():\n    assert not TestA\n\n\nif"),
        "test_f",
        "fixture",
        xfail=True,
    ),
    "nested_case": case(
        script("""
            class TestOuter:
                class TestA(unittest.TestCase):
                    def test_x(self):
                        self.fail()


            class TestA(unittest.TestCase):
                def test_x(self):
                    self.assertTrue(self)
        """),
        "TestOuter::TestA::test_x",
        "fixture",
    ),
    "broken_fixture": case(
        IDS
        + """

    @pytest.fixture(autouse=True)
    def _check(request):
        assert "1.5" not in request.node.name
""",
        "test_ids[1.5]",
        "fixture",
    ),
    "plain_base": case(CLASSES, X, "guard"),
    "plain_subclass": case(CLASSES, "TestB::test_x", "fixture"),
    "plain_nested": case(CLASSES, "TestB::TestInner::test_x", "fixture"),
    "class_alias": case(CLASSES, "TestAlias::test_x", "fixture"),
    "parametrize_alias": case(
        IDS.replace("@pytest.mark.", "@").replace(
            "pytest\n", "pytest\n\n    parametrize = pytest.mark.parametrize\n"
        ),
        "test_mm[1-float16]",
        "guard",
    ),
    "parameter_xfail": case(IDS, "test_mm[1-float16]", "fixture", xfail=True),
    "parameter_glob": case(
        IDS,
        "test_mm[*-float16]",
        "guard",
        hits=("test_mm[1-float16]", "test_mm[11-float16]"),
        glob=True,
    ),
    **{
        f"id_{number}": case(IDS, f"test_ids[{value}]", "guard")
        for number, value in enumerate(["a b", "a::b", r"caf\xe9", 'q"', "1.5", "[0]", "*"])
    },
    "marker_in_string": case(
        PLAIN.replace(b"\nif", b'\nTEXT = """\n# firstfail: begin 1\n# firstfail: end\n"""\n\nif'),
        X,
        "hook",
        **IN_BLOCK,
    ),
}
