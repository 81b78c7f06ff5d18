"""The Reasoner used during a model outage, after the budget is spent, and when no API key is set."""

from collections.abc import Sequence

from graph.errors import UnavailableError
from graph.llm.schemas import (
    DraftAttempt,
    DraftBasis,
    DraftResult,
    Evidence,
    TriageInput,
    TriageResult,
    VerificationResult,
)


class OfflineReasoner:
    """Implements triage only. Drafting raises UnavailableError, so a request that needs a draft is escalated."""

    async def triage_request(self, triage_input: TriageInput) -> TriageResult:
        # Imported on first use, so that the word lists and weights take no memory while the models are available.
        from graph.offline.triage import classify_request

        return classify_request(triage_input)

    async def generate_draft(self, evidence: Evidence, previous_attempts: Sequence[DraftAttempt]) -> DraftResult:
        raise UnavailableError("no model is available")

    async def verify_draft(self, evidence: Evidence, reply: str, basis: DraftBasis | None = None) -> VerificationResult:
        raise UnavailableError("no model is available")
