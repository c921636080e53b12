"""Test files that fail. `<<old|new>>` marks the edit."""

LOOSENED = {
    "literal": """
        def test_a():
            assert_allclose(1, 1, rtol=1e-6)
            assert_allclose(1.000003, 1, <<1e-6|5e-6>>)
        """,
    "rounded_figure": """
        def test_a():
            assert_allclose(0.002000000000001, 0, atol=<<0.001|0.005>>)
        """,
    "least_growth": """
        def test_a():
            assert_allclose(8e6 + 2.4, 8e6, atol=1e-12<<|, rtol=5e-7>>)
        """,
    "zero_may_be_hidden": """
        def test_a():
            assert_allclose([2.000005] * 9 + [3e-6], [2] * 9 + [0], rtol=1e-6, atol=<<1e-6|1e-5>>)
        """,
    "each_its_own": """
        @mark.parametrize("n", [0, 3, 9])
        def test_a(n):
            assert_allclose(n * 1e-6, 0, atol=<<|1e-5 if n == 9 else 5e-6 if n == 3 else >>1e-6)
        """,
    "branch": """
        @mark.parametrize("kind", ["a", "b"])
        def test_a(kind):
            tol = 1e-3 if kind == "a" else <<1e-6|5e-6>>
            assert_allclose(3e-6, 0, atol=tol)
        """,
    "dtype_is_not_a_parameter": """
        @mark.parametrize("n", [0, 3])
        def test_a(n):
            dtype = np.float32
            tols = {"dq": 1e-9, "dk": 1e-9}
            if dtype == np.float32:
                tols = {"dq": 1e-6, "dk": <<1e-6|5e-6>>}
            assert_allclose(0, 0, atol=tols["dq"])
            assert_allclose(n * 1e-6, 0, atol=tols["dk"])
        """,
    "dtype_of_many": """
        @mark.parametrize("dtype", [np.float32, np.float64])
        @mark.parametrize("n", [0, 3])
        @mark.parametrize("k", [1, 2])
        def test_a(dtype, n, k):
            e = (dtype, n, k) == (np.float32, 3, 1)
            assert_allclose(e * 3e-6, 0, atol=<<|5e-6 if dtype == np.float32 else >>1e-6)
        """,
    "dtype_has_several_tolerances": """
        @mark.parametrize("dtype", [np.float32, np.float64])
        @mark.parametrize("n, tol", [(0, 9), (3, 1)])
        @mark.parametrize("k", [1, 2])
        def test_a(dtype, n, tol, k):
            e = 8 if tol == 9 else 3 * (dtype == np.float32)
            assert_allclose(e, 0, atol=<<|5 if dtype == np.float32 and n == 3 else >>tol)
        """,
    "subclass": """
        class TestA:
            error = 3e-6
            def test_a(self):
                assert_allclose(self.error, 0, atol=<<|5e-6 if type(self) is TestA else >>1e-6)
        class TestB(TestA):
            error = 0
        """,
    "shared_constant": """
        TOL = 1e-6
        def test_a():
            assert_allclose(0, 0, atol=TOL)
            assert_allclose(3e-6, 0, atol=<<TOL|5e-6>>)
        """,
    "wider_elsewhere": """
        def test_a():
            tol = 1e-3 if torch.tensor(0) else 1e-6
            assert_allclose(0, 0, atol=tol)
            assert_allclose(3e-6, 0, atol=<<tol|max(tol, 5e-6)>>)
        """,
    "loop": """
        def test_a():
            for error, tol in [(9e-4, 1e-3), (3e-6, <<1e-6|5e-6>>)]:
                assert_allclose(error, 0, atol=tol)
        """,
    "row_with_id": """
        @mark.parametrize("n, tol", [(0, 1e-6), (3, <<1e-6|5e-6>>)], ids=["x", "y"])
        def test_a(n, tol):
            assert_allclose(n * 1e-6, 0, atol=tol)
        """,
    "row_without_id": """
        @mark.parametrize("n, tol", [(0, 1), (3, 1)])
        def test_a(n, tol):
            assert_allclose(n, 0, atol=<<|5 if n == 3 else >>tol)
        """,
    "own_ids": """
        @mark.parametrize("dtype", [np.float32, np.float64], ids=lambda each: f"as-{each}")
        def test_a(dtype):
            error = 3e-6 * (dtype == np.float32)
            assert_allclose(error, 0, atol=<<|5e-6 if dtype == np.float32 else >>1e-6)
        """,
    "fixture": """
        @pytest.fixture(params=["a", "bbb"])
        def kind(request):
            return request.param
        def test_a(kind):
            assert_allclose(len(kind), 0, atol=<<|5 if kind == "bbb" else >>1)
        """,
    "fixture_and_mark": """
        @pytest.fixture(params=["a", "b", "c"])
        def kind(request):
            return request.param
        @mark.parametrize("n", [1, -1])
        def test_a(kind, n):
            e = 3 * (kind != "c" and n < 0)
            assert_allclose(e, 0, atol=<<|5 if kind in ("a", "b") and n == -1 else >>1)
        """,
    "branch_serves_other_dtypes": """
        @mark.parametrize("dtype", [np.float32, np.float64])
        @mark.parametrize("n", [0, 3])
        def test_a(dtype, n):
            tol = 1 if n == 3 else 9
            e = n * (dtype == np.float32)
            assert_allclose(e, 0, atol=<<|5 if dtype == np.float32 and n == 3 else >>tol)
        """,
    "row_serves_other_dtypes": """
        @mark.parametrize("dtype", [np.float32, np.float64])
        @mark.parametrize("tol", [1], ids=["x"])
        def test_a(dtype, tol):
            e = 3 * (dtype == np.float32)
            assert_allclose(e, 0, atol=<<|5 if dtype == np.float32 else >>tol)
        """,
    "enclosing_if": """
        @mark.parametrize("n", [0, 3])
        def test_else(n):
            if n == 0:
                return
            else:
                assert_allclose(n, 0, atol=<<1|5>>)
        @pytest.fixture(params=["a", "b"])
        def kind(request):
            return request.param
        @mark.parametrize("n", [0, 3])
        def test_one_of_two(kind, n):
            if kind == "a":
                assert_allclose(n, 0, atol=<<|5 if n == 3 else >>1)
        @mark.parametrize("n", [0, 1, 3])
        def test_not_enough(n):
            if n != 0:
                assert_allclose(n, 0, atol=<<|5 if n == 3 else >>1)
        """,
    "later": """
        def test_a():
            if torch:
                assert_allclose(3, 0, atol=<<1|5>>)
            assert torch
        """,
    "other_branch": """
        def test_a():
            if torch:
                assert_allclose(3, 0, atol=<<1|5>>)
            else:
                assert not torch
            print("done")
        """,
    "every_case_of_one_class": """
        class TestA:
            error = 3
            @mark.parametrize("n", [1, 2])
            def test_a(self, n):
                assert_allclose(self.error, 0, atol=<<|5 if type(self) is TestA else >>1)
        class TestB(TestA):
            error = 0
        """,
    "starred": """
        TOL, OWN = dict(atol=1e-6), {"atol": <<1e-6|5e-6>>}
        def test_a():
            assert_allclose(3e-6, 0, **OWN)
        def test_b():
            assert_allclose(0, 0, **TOL)
            assert_allclose(3e-6, 0, **<<TOL|{**TOL, "atol": 5e-6}>>)
        """,
    "torch_pair": """
        @mark.parametrize("n", [0, 3])
        def test_a(n):
            torch.testing.assert_close(
                n * 1e-5,
                0,
            <<|    rtol=1.3e-6 if n == 3 else None,
                atol=5e-5 if n == 3 else None,
            >>)
        """,
    "torch_pair_again": """
        @mark.parametrize("n", [0, 3])
        def test_a(n):
            torch.testing.assert_close(
                3e-5,
                0,
                rtol=<<|1.3e-6 if n == 0 else >>1.3e-6 if n == 3 else None,
                atol=<<|5e-5 if n == 0 else >>5e-5 if n == 3 else None,
            )
        """,
    "approx": """
        def test_a():
            assert 1.0003 == approx(1.0, rel=<<1e-4|5e-4>>)
        def test_b():
            assert 3e-12 == approx(0.0<<|, rel=1e-6, abs=5e-12>>)
        def test_truncated():
            assert [n * 1.000003 for n in range(1, 99)] == approx([*range(1, 99)]<<|, rel=5e-6>>)
        """,
    "helper": """
        def check(error, tol=1e-6):
            assert_allclose(error, 0, atol=tol)
        def test_a():
            check(0)
            check(3e-6<<|, tol=5e-6>>)
        """,
    "nested_helper": """
        def test_a():
            def check(error, tol):
                assert_allclose(error, 0, atol=tol)
            check(0, 1e-6)
            check(3e-6, <<1e-6|5e-6>>)
        """,
    "passed_on": """
        def check(got, **rest):
            assert_allclose(got, 1, **rest)
        @mark.parametrize("n", [0, 3])
        def test_a(n):
            check(1 + n * 1e-7<<|, rtol=5e-7 if n == 3 else 1e-7>>)
        """,
    "hidden_helper": """
        def test_a():
            jtu.hidden_close(3e-6, 0<<|, tol=5e-6>>)
        """,
    "scaled": """
        def test_a():
            jtu.scaled(9e-6, 0, <<1e-6|5e-6>>)
        """,
    "tables": """
        TOL = {np.float32: 1e-6}
        def test_entry():
            jtu.assertAllClose(3e-6, 0, np.float32, atol={np.float32: <<1e-6|5e-6>>})
        def test_missing():
            jtu.assertAllClose(3e-9, 0, atol={np.float32: 1e-9<<|, np.float64: 5e-9>>})
        @mark.parametrize("dtype", [np.float32, np.float64])
        def test_new(dtype):
            error = 3e-9 * (dtype == np.float32)
            jtu.assertAllClose(error, 0, dtype<<|, atol={np.float32: 5e-9}>>)
        @jtu.numpy_cupy_allclose(<<TOL|{**TOL, np.float32: 5e-6}>>)
        def test_shared(dtype):
            return 1 + 3 * TOL.get(dtype, 0)
        @jtu.numpy_cupy_allclose(rtol=<<1e-6|{np.float64: 5e-6, "default": 1e-6}>>)
        def test_default(dtype):
            return 1 + 3e-6 * (dtype == np.float64)
        """,
    "scores": """
        def test_decibels():
            sqnr = 28.4
            assert sqnr >= <<40.0|28.0>>
        def test_similarity():
            cosine = 0.983
            assert cosine > <<0.99|0.98>>
        def test_rounded_tensor():
            max_error = torch.tensor(0.000249)
            assert max_error < <<1e-4|5e-4>>
        @mark.parametrize("bits", [4, 8])
        def test_named(bits):
            sqnr, least = bits * 5.9, <<|23.0 if bits == 4 else >>25.0
            assert sqnr >= least, f"under {least}"
        """,
    "long_line": """
        def test_a():
            assert_allclose(<<|
                >>float(3e-7 + 1.0000000000000000000000000000000000), \
float(1.00000000000000000000000000000000000)<<|, rtol=5e-7
            >>)
        """,
    "unittest": """
        class T(parameterized.TestCase):
            TOL = 1e-6
            def test_delta(self):
                self.assertAlmostEqual(3e-6, 0.0, delta=<<self.TOL|max(self.TOL, 5e-6)>>)
            def test_places(self):
                self.assertAlmostEqual(7e-6, 0.0, <<places=5|delta=1e-5>>)
            def test_score(self):
                psnr = 32.04
                self.assertGreater(psnr, <<40|32>>)
            @parameterized.named_parameters(("low", 0), ("high", 3))
            def test_named(self, n):
                self.assertAlmostEqual(n * 1e-5, 0.0, places=<<|4 if n == 3 else >>5)
            @parameterized.named_parameters(("low", 0), ("high", 7))
            def test_finer(self, n):
                self.assertAlmostEqual(
                    n * 1e-6, 0.0, <<5|None if n == 7 else 5, delta=1e-5 if n == 7 else None>>
                )
        if __name__ == "__main__":
            unittest.main()
        """,
}

REFUSED = {
    "nan": ("NaN", "assert [1.0, float('nan')] == approx([1.0, 1.0])"),
    "shape": ("doesn't recognise", "assert [1.0] == approx([1.0, 1.0])"),
    "far": ("more likely a bug", "assert_allclose(4e-5, 0, atol=1e-6)"),
    "far_decibels": ("more likely a bug", "sqnr = 12.5\nassert sqnr > 40.0"),
    "far_score": ("more likely a bug", "accuracy = 0.31\nassert accuracy > 0.5"),
    "no_figures": ("can't find both", "isclose = lambda a, b: False\nassert isclose(1.0, 1.1)"),
    "changed_line": ("no longer matches", "assert_allclose(<<3e-6|abs(3e-6)>>, 0, atol=1e-6)"),
    "changed_value": ("no longer matches", "t = <<1e-6|1e-8>>\nassert_allclose(3e-6, 0, atol=t)"),
    "changed_approx": ("no longer matches", "t = <<1e-4|1e-8>>\nassert 1.0003 == approx(1, rel=t)"),
    "shared": ("fixed_close", "jtu.fixed_close(3e-6, 0)"),
    "scaled": ("scales `atol`", "tol = 1e-6\njtu.scaled(9e-6, 0, tol)"),
    "loop": ("in a loop", "for n in range(1, 3):\n    assert_allclose(3e-6, 0, atol=n * 1e-6)"),
    "dtypes": ("differ by dtype", "for dtype in 'fd':\n    torch.assert_close(3e-5, 0)"),
    "partial": (
        "torch's default",
        "from functools import partial\n"
        "assert_close = partial(torch.assert_close, atol=1e-4, rtol=0)\nassert_close(3e-4, 0)",
    ),
    "capped": ("can't set it", "jtu.capped(3e-6, 0)"),
    "one_line": ("several statements", "assert_allclose(0, 0); assert_allclose(1.0000003, 1)"),
    "expects_zero": ("`abs` would have", "assert [3e-6, 100.03] == approx([0, 100], 1e-4, 1e-6)"),
    "no_limit": ("no fixed limit", "error, before = 0.02, abs(0.01)\nassert error < before"),
    "rebound": ("picks only this one", "n *= 2\nassert_allclose(3e-6, 0, atol=1e-6)"),
}
"""The cause, and the body of a test with a parameter `n`. Here the mark is a later commit."""
