"""The benchmarks are too slow to run here, but what they import must exist."""

import ast

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize("script", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda own: own.name)
def test_a_benchmark_finds_what_it_imports_from_the_package(script):
    tree = ast.parse(script.read_text(encoding="utf-8"))
    ours = [
        node
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("bridging_plugin")
    ]
    exec(compile(ast.Module(ours, []), str(script), "exec"), {})
