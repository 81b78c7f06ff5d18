"""Exponential backtracking fails here by the test timeout; tests.benchmarks.pathological_text measures the CPU time."""

import pytest

from tests.benchmarks.pathological_text import FRAGMENTS, TEXT_FUNCTIONS, build_repetitive_message


@pytest.mark.parametrize("function_name", TEXT_FUNCTIONS)
def test_text_function_repetitive_message_returns_result_of_linear_size(function_name):
    for message in map(build_repetitive_message, FRAGMENTS):
        assert len(repr(TEXT_FUNCTIONS[function_name](message))) <= 10 * len(message)
