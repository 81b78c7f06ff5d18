"""Holds a draft that is started beside triage. It is used only if the turn arrives at the same evidence."""

import asyncio
from collections.abc import Awaitable, Callable

from graph.errors import UnavailableError
from graph.evidence_query import EvidenceQuery, GatherOutput
from graph.llm.schemas import DraftResult, Evidence
from graph.ports import Reasoner


class SpeculativeDraft:
    def __init__(self) -> None:
        self._task: asyncio.Task[DraftResult | UnavailableError] | None = None
        self._evidence: Evidence | None = None
        self._gather_query: EvidenceQuery | None = None
        self._gather_output: GatherOutput = {}

    def start_request(self, reasoner: Reasoner, predict_evidence: Callable[[], Awaitable[Evidence]]) -> None:
        async def generate_draft() -> DraftResult | UnavailableError:
            try:
                self._evidence = await predict_evidence()
                return await reasoner.generate_draft(self._evidence, [])
            except UnavailableError as error:
                return error

        self._task = asyncio.create_task(generate_draft())

    def record_gather_output(self, query: EvidenceQuery, output: GatherOutput) -> None:
        self._gather_query, self._gather_output = query, output

    def find_gather_output(self, query: EvidenceQuery) -> GatherOutput | None:
        """Return what was fetched for the draft if that was for `query`, so that it is not fetched again."""
        return self._gather_output if query == self._gather_query else None

    async def take_draft(self, evidence: Evidence) -> DraftResult | None:
        """Return the draft if it was started from `evidence`, and otherwise cancel it. Raise its model's error."""
        if self._task is None or self._evidence != evidence:
            self.cancel_request()
            return None
        result = await self._task
        self._task = None
        if isinstance(result, UnavailableError):
            raise result
        return result

    def cancel_request(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
