import asyncio

from bot.core.task_pool import KeyedTaskPool
from tests.support.waiting import wait_until


async def test_backlog_is_processed_in_order_by_bounded_number_of_tasks():
    processed_keys, task_counts, initial_task_count = [], [], len(asyncio.all_tasks())

    async def process_key(key, wakeup_event):
        task_counts.append(len(asyncio.all_tasks()) - initial_task_count)
        await asyncio.sleep(0)
        processed_keys.append(key)

    pool = KeyedTaskPool(process_key, 5)
    for key in range(1000):
        pool.schedule_key(key)
    assert pool.is_backlogged
    await wait_until(lambda: pool.is_idle)
    assert processed_keys == list(range(1000))
    assert max(task_counts) == 5


async def test_key_scheduled_while_running_is_processed_again_afterwards():
    steps = []

    async def process_key(key, wakeup_event):
        steps.append("start")
        if len(steps) == 1:
            pool.schedule_key(key)
        await asyncio.sleep(0)
        steps.append("end")

    pool = KeyedTaskPool(process_key, 5)
    pool.schedule_key(7)
    await wait_until(lambda: pool.is_idle)
    assert steps == ["start", "end", "start", "end"]
