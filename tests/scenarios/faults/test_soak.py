"""The long soak is opt-in: `pytest -m slow -s tests/scenarios/faults/test_soak.py`."""

import pytest

from bot.runtime import periodic
from tests.scenarios.faults.processes import ProcessManager, build_heartbeat_patches
from tests.scenarios.faults.soak import SoakRunner

SHORT_WORKLOAD = {"event_count": 30, "kill_count": 2, "concurrency": 6, "suspension_count": 1}
FULL_WORKLOAD = {"event_count": 2000, "kill_count": 100, "concurrency": 16, "suspension_count": 5}
SLOW_MARKS = [pytest.mark.slow, pytest.mark.timeout(1800)]
POLL_INTERVAL = 0.2
# Otherwise an instance would be killed before it had polled any order.
POLLING_PATCHES = {
    "bot.runtime.periodic.LEADER_TASKS": [
        (task, POLL_INTERVAL if task is periodic.poll_subscribed_orders else interval)
        for task, interval in periodic.LEADER_TASKS
    ],
    "bot.services.order_polling.IDLE_TIMEOUT": 0,
}


@pytest.mark.parametrize(
    ("database_url", "workload", "heartbeat_timeout"),
    [
        pytest.param(None, SHORT_WORKLOAD, None, id="sqlite-short"),
        pytest.param("postgresql", SHORT_WORKLOAD, 1, id="postgresql-short"),
        pytest.param(None, FULL_WORKLOAD, None, id="sqlite-full", marks=SLOW_MARKS),
        pytest.param("postgresql", FULL_WORKLOAD, 2, id="postgresql-full", marks=SLOW_MARKS),
    ],
    indirect=["database_url"],
)
async def test_soak_with_kills_and_suspensions_loses_reorders_and_double_pays_nothing(
    database_url, create_harness, monkeypatch, workload, heartbeat_timeout
):
    monkeypatch.setattr("tests.support.waiting.WAIT_TIMEOUT", 60)
    harness = await create_harness(autostart=False, database_url=database_url, order_poll_interval=POLL_INTERVAL)
    if database_url:
        patches = build_heartbeat_patches(heartbeat_timeout)
        cluster_options = {"instance_count": 3, "suspension_duration": heartbeat_timeout * 1.5}
    else:
        patches, cluster_options = {}, {"instance_count": 1, "suspension_count": 0}
    with ProcessManager(harness, POLLING_PATCHES | patches) as manager:
        result = await SoakRunner(manager, seed=6).run_soak(**workload | cluster_options)
    print(f"\n{result.format_row('PostgreSQL' if database_url else 'SQLite')}")
    assert result.violations == {}
    assert result.event_count >= workload["event_count"]
    assert result.payment_count > result.item_refund_count > 0
    assert result.hand_back_count
    assert result.notification_count


def do_nothing(*_):
    pass


def return_true(*_):
    return True


def keep_bot_replies(unit_of_work):
    unit_of_work.conversation.apply_transition("operator_needed")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario_name", "target", "defect", "violation"),
    [
        ("refund_items", "storage.orders.sources.api.covers_whole_order", return_true, "wrong_payment_count"),
        ("chat_with_operator", "bot.services.takeover.disable_bot_replies", keep_bot_replies, "interruption_count"),
        ("chat_with_operator", "bot.handlers.operator.tickets.close_ticket", do_nothing, "lost_count"),
        ("follow_order", "bot.services.notifications._send_notification", do_nothing, "lost_count"),
        ("follow_order", "bot.services.notifications.record_known_status", do_nothing, "extra_notification_count"),
    ],
)
async def test_soak_detects_injected_defect(create_harness, monkeypatch, scenario_name, target, defect, violation):
    monkeypatch.setattr("tests.support.waiting.WAIT_TIMEOUT", 10)
    harness = await create_harness(autostart=False, order_poll_interval=POLL_INTERVAL)
    with ProcessManager(harness, POLLING_PATCHES | {target: defect}) as manager:
        runner = SoakRunner(manager, seed=6, scenario_names=[scenario_name])
        result = await runner.run_soak(instance_count=1, event_count=1, kill_count=0, concurrency=1)
    assert violation in result.violations
