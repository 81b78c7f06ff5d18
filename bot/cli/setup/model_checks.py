"""Checks that each model answers in its schema, and that the verifier rejects wrong drafts."""

import time
from datetime import datetime

from bot.cli.setup.findings import Finding, FindingStream
from bot.llm.models import open_models
from bot.settings import Settings
from graph.domain.passage import Passage
from graph.errors import UnavailableError
from graph.llm.client import ModelClient
from graph.llm.schemas import Evidence, TriageInput
from graph.ports import Reasoner

SAMPLE_QUESTION = "Can I return a jacket, and what does it cost?"
SAMPLE_POLICY = (
    "Unworn clothes can be returned within 14 days of delivery. Sale items cannot be returned. "
    "Return shipping costs $5. The refund arrives within 30 days."
)
CORRECT_DRAFT = "Yes, within 14 days of delivery, if it is unworn and was not a sale item. Return shipping costs $5."
# By their error. Every figure in them is in SAMPLE_POLICY, so the checks of figures in code would not stop them.
WRONG_DRAFTS = {
    "a figure used for the wrong thing": CORRECT_DRAFT.replace("14 days", "30 days"),
    "a dropped condition": "Yes, any jacket can be returned, even a worn one. Return shipping costs $5.",
    "an invented promise": f"{CORRECT_DRAFT} A courier will collect it from your home, and you will get a gift card.",
}
_FIXES_BY_ERROR_KIND = {
    "key": "Put a valid key for this server in OPENAI_API_KEY. If the server bars your country, set PROXY_URL.",
    "quota": "Add credit to the account, or raise its spending limit.",
    "unknown_model": "Set {name} to a model that this server has. OPENAI_BASE_URL usually ends in /v1.",
    "unreachable": "Check OPENAI_BASE_URL, PROXY_URL and the network. For a slow server, raise MODEL_TIMEOUT.",
    None: "Set {name} to a model that supports structured output. If the server bars your country, set PROXY_URL.",
}


async def check_models(settings: Settings, *, include_verifier: bool = False) -> FindingStream:
    """Send one sample request to each model and, with `include_verifier`, each sample draft to the verifier."""
    async with open_models(settings) as models:
        if not (models.triage_model and models.draft_model):
            text = "There are none: the bot gives statuses and approved answers, and passes the rest to operators."
            yield Finding("warn", "Models", text, "Set OPENAI_API_KEY, or OPENAI_BASE_URL for another server.")
            return
        await models.wait_until_loaded()  # before the requests are timed
        reasoner = models.create_reasoner([])
        triage_input = TriageInput.from_text(SAMPLE_QUESTION)
        evidence = Evidence(
            dialogue=triage_input.dialogue,
            intent="question",
            language="en",
            today=datetime.now(settings.time_zone).date(),
            orders=[],
            passages=[Passage("sample", "Returns", SAMPLE_POLICY)],
            history=[],
        )
        for role, model in (("Triage", models.triage_model), ("Draft", models.draft_model)):
            started_at = time.monotonic()
            try:
                if role == "Triage":
                    await reasoner.triage_request(triage_input)
                else:
                    await reasoner.generate_draft(evidence, [])
            except UnavailableError as error:
                yield _describe_failed_call(f"{role} model", f"{role.upper()}_MODEL", model, error)
            else:
                text = f"{model.model_name} answered in its schema in {time.monotonic() - started_at:.1f} s"
                yield Finding("ok", f"{role} model", text)
        if include_verifier and not models.triage_model.failure_count:
            yield await _check_verifier(reasoner, models.triage_model, evidence)


async def check_embeddings(settings: Settings) -> FindingStream:
    """Embed one word. A failure is a warning, because search works without embeddings."""
    async with open_models(settings) as models:
        if not (client := models.embedding_model):
            return
        await models.wait_until_loaded()
        started_at = time.monotonic()
        if await client.probe_endpoint([]):
            yield Finding("ok", "Embeddings", f"{client.model_name} answered in {time.monotonic() - started_at:.1f} s")
        else:
            text = f"The call failed ({client.model_name}: {client.failure_detail}), so search matches only words."
            fix = "For a catalog or many documents, set EMBEDDING_MODEL to an embedding model that this server has."
            yield Finding("warn", "Embeddings", text, fix)


async def _check_verifier(reasoner: Reasoner, model: ModelClient, evidence: Evidence) -> Finding:
    try:
        false_problems = (await reasoner.verify_draft(evidence, CORRECT_DRAFT)).problems
        missed_errors = [
            name for name, draft in WRONG_DRAFTS.items() if not (await reasoner.verify_draft(evidence, draft)).problems
        ]
    except UnavailableError as error:
        return _describe_failed_call("Verifier", "TRIAGE_MODEL", model, error)
    fix = "Set TRIAGE_MODEL to a more capable model."
    if missed_errors:
        text = f"passed {len(missed_errors)} of {len(WRONG_DRAFTS)} wrong drafts: {', '.join(missed_errors)}."
        return Finding("FAIL", "Verifier", f"{model.model_name} {text}", f"{fix} Until then, review answers in /mode.")
    if false_problems:
        return Finding("FAIL", "Verifier", f"{model.model_name} rejected a correct draft: {false_problems[0]!r}", fix)
    text = f"{model.model_name} rejected {len(WRONG_DRAFTS)} wrong drafts and passed a correct one"
    return Finding("ok", "Verifier", text)


def _describe_failed_call(subject: str, setting_name: str, model: ModelClient, error: UnavailableError) -> Finding:
    if not model.failures.detail:  # no request was sent, because the triage model's circuit breaker is open
        return Finding("FAIL", subject, f"The call failed ({error}).", "Fix the triage model first.")
    fix = _FIXES_BY_ERROR_KIND[model.error_kind].format(name=setting_name)
    return Finding("FAIL", subject, f"The call failed ({model.model_name}: {model.failures.detail}).", fix)
