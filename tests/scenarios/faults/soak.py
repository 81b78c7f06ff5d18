"""Runs mixed conversations while instances are killed and suspended."""

import asyncio
import random
from itertools import cycle

from tests.scenarios.faults.soak_audit import SoakAudit
from tests.scenarios.faults.soak_conversations import SoakConversations
from tests.support.waiting import wait_until


class SoakRunner:
    def __init__(self, process_manager, seed, scenario_names=SoakConversations.SCENARIO_NAMES):
        self._process_manager = process_manager
        self._harness = process_manager.harness
        self._random = random.Random(seed)
        self._audit = SoakAudit(self._harness)
        self._result = self._audit.result
        self._conversations = SoakConversations(self._harness, self._audit, self._random)
        self._scenario_names = cycle(scenario_names)
        self._is_stopping = False

    async def run_soak(
        self, *, instance_count, event_count, kill_count, concurrency, suspension_count=0, suspension_duration=0
    ):
        """Run `concurrency` conversations at a time for at least `event_count` events, and return the result."""
        processes = [await self._process_manager.start_process() for _ in range(instance_count)]
        async with asyncio.TaskGroup() as task_group:
            for _ in range(concurrency):
                task_group.create_task(self._run_conversations())
            for kill_index in range(kill_count):
                await self._wait_for_events(event_count // kill_count)
                if self._is_stopping:
                    break
                if self._result.suspension_count < suspension_count * kill_index / kill_count:
                    await self._suspend_leader(processes, suspension_duration)
                await self._replace_random_process(processes)
            await self._wait_for_events(event_count - self._result.event_count)
            self._is_stopping = True
        for process in processes:
            assert process.is_alive, process.log_text
            process.terminate()
        for process in processes:
            assert await process.wait_for_exit() == 0, process.log_text

        self._result.logged_exception_count = sum(
            process.log_text.count('"at": [') for process in self._process_manager.processes
        )
        return self._audit.complete_result()

    async def _wait_for_events(self, additional_count):
        target_count = self._result.event_count + additional_count
        await wait_until(
            lambda: self._result.event_count >= target_count or self._is_stopping,
            lambda: f"The conversations stalled before event_count={target_count}: {self._result}",
        )

    async def _replace_random_process(self, processes):
        """Kill one of `processes`, and start another at its index."""
        index = self._random.randrange(len(processes))
        if self._result.kill_count % 5 == 0:  # kill after the shop has made a refund and before it has responded
            await self._harness.shop.block_calls("refund", after_effect=True).wait_for_hits()
        else:
            await asyncio.sleep(self._random.random() / 5)
        processes[index].kill()
        self._audit.record_fault()
        self._result.kill_count += 1
        self._harness.shop.clear_faults()
        if self._random.random() < 0.1:  # an additional kill during start-up, which is not counted
            starting_process = self._process_manager.spawn_process()
            await asyncio.sleep(self._random.random() / 2)
            starting_process.kill()
            self._audit.record_fault()
        processes[index] = await self._process_manager.start_process()

    async def _suspend_leader(self, processes, duration):
        """Suspend the leader, whose work is a superset of any other instance's."""
        leader = await wait_until(lambda: next((process for process in processes if process.is_leader), None))
        await self._wait_for_events(5)
        with leader.suspend_process():
            self._audit.record_fault()
            await asyncio.sleep(duration)
            await self._wait_for_events(5)
        self._result.suspension_count += 1

    async def _run_conversations(self):
        while not self._is_stopping:
            try:
                await self._conversations.play_scenario(next(self._scenario_names))
            except AssertionError as error:
                print(error)
                self._result.stall_count += 1
                self._is_stopping = True
