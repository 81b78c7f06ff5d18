"""Plays and scores the conversations of a suite, several at a time."""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bot.cli.evaluation.conversations.environment import open_environment
from bot.cli.evaluation.conversations.player import Playback, Player
from bot.cli.evaluation.conversations.recording import ModelSession, Recording
from bot.cli.evaluation.conversations.scoring import Score, score_playback
from bot.cli.evaluation.conversations.suite import Case, Suite
from bot.settings import Settings
from storage.db.store import open_store


@dataclass(frozen=True)
class CaseResult:
    case: Case
    playback: Playback
    score: Score
    model_call_count: int
    cost_usd: float


@dataclass(frozen=True)
class SuiteRunner:
    settings: Settings
    suite: Suite
    recording: Recording
    is_replay_only: bool  # there are recorded responses and no model server
    on_result: Callable[[CaseResult], None]

    async def run_cases(self, cases: Sequence[Case], concurrency: int) -> list[CaseResult]:
        """Return the result of each of `cases`, in their order, playing up to `concurrency` at a time."""
        semaphore = asyncio.Semaphore(concurrency)

        async def run_when_allowed(case: Case) -> CaseResult:
            async with semaphore:
                return await self._run_case(case, settings)

        with tempfile.TemporaryDirectory(prefix="deskhand-eval-") as directory:
            settings = self.settings.model_copy(update={"data_dir": Path(directory)})
            # Every bot copies this empty database, because Alembic cannot run two migrations in a process at once.
            async with open_store(settings.data_dir, None):
                pass
            # The first case runs alone, so that it fills the process-wide caches once.
            return [await run_when_allowed(cases[0]), *await asyncio.gather(*map(run_when_allowed, cases[1:]))]

    async def _run_case(self, case: Case, settings: Settings) -> CaseResult:
        shop, session = self.suite.shops[case.shop], ModelSession(self.recording)
        async with open_environment(
            settings, self.suite, case, session, is_replay_only=self.is_replay_only
        ) as environment:
            playback = await Player(environment, session, shop, case).play_conversation()
        cost_usd = sum(map(environment.dependencies.models.get_call_cost, session.calls))
        result = CaseResult(case, playback, score_playback(playback, case, shop), len(session.calls), cost_usd)
        self.on_result(result)
        return result
