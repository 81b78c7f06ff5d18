import asyncio
import os
import re
import sys

import pytest
import typer

from bot.cli.setup.model_checks import CORRECT_DRAFT
from tests.support.waiting import wait_until


class Terminal:
    """Runs a command and answers its prompts. The command gets a thread, because the fake servers need the loop."""

    def __init__(self, capsys):
        self._capsys = capsys
        self._output = ""
        self._search_offset = 0
        read_descriptor, write_descriptor = os.pipe()
        self.stdin = os.fdopen(read_descriptor, encoding="utf-8")
        self._stdin_writer = os.fdopen(write_descriptor, "w", buffering=1, encoding="utf-8")
        self._command_task = None

    @property
    def output(self):
        self._output += self._capsys.readouterr().out
        return self._output

    def start_command(self, command):
        def call_command():
            try:
                command()
            except typer.Exit as exit_request:
                return exit_request.exit_code
            except typer.Abort:
                return "aborted"
            return 0

        self._command_task = asyncio.create_task(asyncio.to_thread(call_command))

    async def run_command(self, command):
        self.start_command(command)
        return await self.wait_for_exit()

    async def wait_for_exit(self):
        """Return the command's exit code, or "aborted"."""
        return await self._command_task

    async def wait_for_output(self, pattern):
        """Return the first match of `pattern` in the output that follows the previous match."""

        def search_output():
            if self._command_task.done():
                self._command_task.result()  # re-raises the command's exception
            return re.compile(pattern).search(self.output, self._search_offset)

        match = await wait_until(search_output, lambda: f"No {pattern!r} in:\n{self.output}")
        self._search_offset = match.end()
        return match

    async def answer_prompt(self, pattern, answer=""):
        await self.wait_for_output(pattern)
        self._stdin_writer.write(f"{answer}\n")

    async def close_stdin(self):
        """Send end-of-file, and return the command's exit code if a command was started."""
        self._stdin_writer.close()
        return await self._command_task if self._command_task else None


@pytest.fixture
async def terminal(capsys, monkeypatch, tmp_path):
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    monkeypatch.setattr("bot.cli.setup.pairing.POLL_INTERVAL", 0.02)
    monkeypatch.setattr("bot.cli.setup.pairing.PAIRING_TIMEOUT", 30)
    terminal = Terminal(capsys)
    monkeypatch.setattr(sys, "stdin", terminal.stdin)
    with terminal.stdin:
        yield terminal
        await terminal.close_stdin()


@pytest.fixture
def create_harness(create_harness):
    """Give each harness a verifier that rejects every draft but the correct one."""

    def build_verdict(prompt):
        return {"problems": [] if prompt.get_section("reply to check") == CORRECT_DRAFT else ["It is unsupported."]}

    async def create_harness_with_verifier(**options):
        harness = await create_harness(**options)
        harness.models.script_responses("verdict", build_verdict)
        return harness

    return create_harness_with_verifier
