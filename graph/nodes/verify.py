"""The `verify` node, which checks a draft in code and then with a model other than its author."""

import re
from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from graph.context import TurnContext
from graph.errors import UnavailableError
from graph.llm.schemas import DraftAttempt, DraftBasis, DraftProblem, DraftResult, Evidence
from graph.nodes.draft import build_evidence, get_handoff_reason
from graph.state import GraphState
from graph.verification.assertions import split_sentences
from graph.verification.citations import select_cited_items
from graph.verification.claim import Violation
from graph.verification.verifier import CheckResult, check_draft

MAX_DRAFT_ATTEMPTS = 3


async def verify_draft(state: GraphState, runtime: Runtime[TurnContext]) -> Command[Literal["draft", "gate"]]:
    """Append the draft and its problems to `draft_attempts`, and request another draft if it was rejected."""
    draft, evidence = state["draft"], build_evidence(state, runtime.context)
    check, basis = run_code_checks(draft, evidence)
    handoff_reason = get_handoff_reason(draft) or ("needs_operator" if check.handoff_quotes else None)
    if _is_only_announcement(draft.reply, check.handoff_quotes) and "suggestion_intent" not in state["turn_input"]:
        # The hand-off has its own notice, so this reply would add nothing.
        return Command(goto="gate", update={"reason": handoff_reason, "reply_text": "", "cited_passages": []})

    problems, can_retry = [_convert_violation(violation) for violation in check.violations], True
    if not problems:
        try:
            result = await runtime.context.reasoner.verify_draft(evidence, draft.reply, basis)
            problems = [DraftProblem("model", explanation) for explanation in result.problems]
        except UnavailableError:
            problems, can_retry = [DraftProblem("unchecked")], False  # another draft could not be verified either

    attempts = [*state.get("draft_attempts", []), DraftAttempt(draft.reply, problems)]
    update = GraphState(draft_attempts=attempts)
    if not problems:
        update |= {"reason": "verified", "handoff_reason": state.get("handoff_reason") or handoff_reason}
    elif can_retry and len(attempts) < MAX_DRAFT_ATTEMPTS:
        return Command(goto="draft", update=update)
    else:
        update["reason"] = handoff_reason or "unverified"
    return Command(goto="gate", update=update)


def run_code_checks(draft: DraftResult, evidence: Evidence) -> tuple[CheckResult, DraftBasis]:
    """Check `draft` in code. Return the result, and the basis against which the verifying model checks it."""
    items = select_cited_items(draft.reply, draft.sources, evidence.items)
    check = check_draft(
        _remove_shop_name(draft.reply, evidence.shop_name),
        items,
        language=evidence.language,
        today=evidence.today,
        calculations=draft.calculations,
        quoted_figures=draft.customer_figures,
        customer_text="\n".join(message.text for message in evidence.dialogue if message.author == "customer"),
    )
    is_handed_off = bool(get_handoff_reason(draft) or check.handoff_quotes)
    return check, DraftBasis(items, draft.calculations, check.customer_figures, is_handed_off)


def _remove_shop_name(reply: str, shop_name: str | None) -> str:
    """Return `reply` without `shop_name`, because a name such as "Shop24" or "tea.com" is not a claim."""
    if not shop_name or not any(map(str.isalpha, shop_name)):  # a bare number could hide a figure
        return reply
    return re.sub(rf"(?<![\w./@-]){re.escape(shop_name)}(?![\w/@-]|[.:?#]\w)", "", reply)


def _is_only_announcement(reply: str, handoff_quotes: list[str]) -> bool:
    """Return True if `reply` has no figure, and each of its sentences announces a hand-off."""
    if not handoff_quotes or any(map(str.isdigit, reply)):
        return False
    return all(any(quote in sentence for quote in handoff_quotes) for sentence in split_sentences(reply))


def _convert_violation(violation: Violation) -> DraftProblem:
    match violation.kind:
        case "language" | "empty" | "too_long" as kind:
            return DraftProblem(kind)
        case "calculation" | "contradiction" as kind:
            return DraftProblem(kind, violation.quote)
        case _:
            return DraftProblem("unsupported", violation.quote)
