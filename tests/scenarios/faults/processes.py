"""Runs instances of the bot as separate processes, which tests can kill and suspend."""

import asyncio
import json
import multiprocessing
import os
import signal
from contextlib import contextmanager

from tests.support.waiting import wait_until

LEADERSHIP_ACQUIRED_EVENT = "this copy leads"
LEADERSHIP_LOST_EVENT = "leadership lost to another instance"

# The fork server makes the slow imports once, so each instance starts in a fraction of the usual time.
FORK_CONTEXT = multiprocessing.get_context("forkserver")
FORK_CONTEXT.set_forkserver_preload(["tests.scenarios.faults.suspend_gc", "pytest", "tests.scenarios.faults.preloaded"])


def _run_instance(*arguments):
    # Imported here, because only the fork server may run that module's imports and its gc.freeze().
    from tests.scenarios.faults.preloaded import run_instance

    run_instance(*arguments)


class BotProcess:
    def __init__(self, settings, log_path, patches, is_rate_limited):
        self._log_path = log_path
        log_path.touch()
        arguments = (settings, log_path, patches, is_rate_limited)
        self._process = FORK_CONTEXT.Process(target=_run_instance, args=arguments, daemon=True)
        self._process.start()
        self.pid = self._process.pid

    @property
    def log_text(self):
        return self._log_path.read_text(encoding="utf-8")

    @property
    def log_lines(self):
        """The complete lines of the log. The process may still be writing the last one."""
        return self.log_text.split("\n")[:-1]

    @property
    def is_leader(self):
        events = [json.loads(line)["event"] for line in self.log_lines if line.startswith("{")]
        return events.count(LEADERSHIP_ACQUIRED_EVENT) > events.count(LEADERSHIP_LOST_EVENT)

    @property
    def is_alive(self):
        return self._process.is_alive()

    async def wait_for_log(self, text):
        await wait_until(lambda: text in self.log_text, lambda: f"{text!r} is not in the log:\n{self.log_text}")

    async def wait_for_exit(self):
        """Wait until the process has exited, and return its exit code."""
        await wait_until(lambda: not self.is_alive, lambda: f"pid={self.pid} is still running:\n{self.log_text}")
        return self._process.exitcode

    def kill(self):
        self._process.kill()
        self._process.join()

    def terminate(self):
        self._process.terminate()

    @contextmanager
    def suspend_process(self):
        """Keep the process stopped with SIGSTOP for the duration of the block."""
        os.kill(self.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            if self.is_alive:
                os.kill(self.pid, signal.SIGCONT)


class ProcessManager:
    """Starts instances with the settings of `harness`, and kills them when the `with` block ends.

    `patches` maps dotted names to the values that they have in each instance.
    """

    def __init__(self, harness, patches=None, *, is_rate_limited=False):
        self.harness = harness
        self.processes = []
        self._patches = patches or {}
        self._is_rate_limited = is_rate_limited

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()

    def spawn_process(self):
        """Return a new instance without waiting for its start-up."""
        log_path = self.harness.data_dir.parent / f"instance{len(self.processes)}.log"
        process = BotProcess(self.harness.settings, log_path, self._patches, self._is_rate_limited)
        self.processes.append(process)
        return process

    async def start_process(self):
        """Return a new instance once it is running."""
        # In a thread, because the first spawn blocks on the fork server's imports while the fake servers must respond.
        process = await asyncio.to_thread(self.spawn_process)
        await process.wait_for_log('"running"')
        return process


def build_heartbeat_patches(timeout):
    """Return the patches with which an instance's work is taken over after `timeout` seconds without a heartbeat."""
    return {
        "bot.runtime.heartbeat.HEARTBEAT_TIMEOUT": timeout,
        "bot.runtime.heartbeat.HEARTBEAT_INTERVAL": timeout / 10,
    }


def raise_error_with_arguments(*arguments):
    """Simulate a bug whose exception message quotes a customer's data."""
    raise ValueError(f"cannot handle {arguments}")
