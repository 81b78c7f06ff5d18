"""The `Reasoner` that uses models: the triage model classifies and verifies, and the draft model writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graph.llm.client import ModelClient
from graph.llm.draft_prompts import build_draft_prompt, build_verification_prompt
from graph.llm.prompts import build_triage_prompt
from graph.llm.schemas import (
    DraftAttempt,
    DraftBasis,
    DraftResult,
    Evidence,
    ProductTriageResult,
    TriageInput,
    TriageResult,
    VerificationResult,
)
from graph.trace import ModelCall


@dataclass(frozen=True)
class ModelReasoner:
    triage_model: ModelClient
    draft_model: ModelClient
    calls: list[ModelCall] = field(default_factory=list)  # every billable request is appended here

    async def triage_request(self, triage_input: TriageInput) -> TriageResult:
        prompt = build_triage_prompt(triage_input)
        schema = ProductTriageResult if triage_input.products else TriageResult
        return await self.triage_model.request_response(schema, prompt, self.calls, reasoning_effort="none")

    async def generate_draft(self, evidence: Evidence, previous_attempts: Sequence[DraftAttempt]) -> DraftResult:
        self.triage_model.raise_if_unavailable()  # fail fast if the draft could not be verified
        prompt = build_draft_prompt(evidence, previous_attempts)
        return await self.draft_model.request_response(DraftResult, prompt, self.calls)

    async def verify_draft(self, evidence: Evidence, reply: str, basis: DraftBasis | None = None) -> VerificationResult:
        prompt = build_verification_prompt(evidence, reply, basis)
        return await self.triage_model.request_response(VerificationResult, prompt, self.calls)
