from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.telegram import GROUP_RATE_LIMIT, PRIVATE_RATE_LIMIT
from bot.telegram.pacing import GROUP_LIMIT, PRIVATE_LIMIT, ChatPacer

# Each request is an idle time before it and the number of calls that it counts as.
REQUESTS = st.lists(st.tuples(st.sampled_from([0, 0, 0.5, 4, 30]), st.sampled_from([1, 1, 1, 2, 10])), min_size=25)


def list_call_times(limit, requests):
    pacer, now, call_times = ChatPacer(limit), 0, []
    for idle_time, call_count in requests:
        now += idle_time
        while (delay := pacer.get_delay(now, call_count)) > 1e-9:
            now += delay
        pacer.record_calls(now, call_count)
        call_times += [now] * call_count
    return call_times


@pytest.mark.parametrize(
    ("limit", "sandbox_limit"), [(GROUP_LIMIT, GROUP_RATE_LIMIT), (PRIVATE_LIMIT, PRIVATE_RATE_LIMIT)]
)
@settings(max_examples=40)
@given(REQUESTS)
def test_paced_calls_never_exceed_sandbox_limit(limit, sandbox_limit, requests):
    max_count, window = sandbox_limit
    call_times = list_call_times(limit, requests)
    assert min(later - earlier for earlier, later in zip(call_times, call_times[max_count:], strict=False)) > window


@pytest.mark.parametrize("limit", [GROUP_LIMIT, PRIVATE_LIMIT])
def test_burst_in_idle_chat_is_not_delayed(limit):
    assert set(list_call_times(limit, [(0, 1)] * limit.burst_size)) == {0}


def test_saturated_group_has_no_long_gap_between_calls():
    call_times = list_call_times(GROUP_LIMIT, [(0, 1)] * 400)
    assert max(later - earlier for earlier, later in pairwise(call_times)) < 8


def test_saturated_group_uses_nearly_all_of_its_limit():
    assert sum(call_time < 20 * 60 for call_time in list_call_times(GROUP_LIMIT, [(0, 1)] * 400)) > 390
