"""Compares what a conversation did with what its case expects."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bot.cli.evaluation.conversations.facts import Fact
from bot.cli.evaluation.conversations.player import Approval, Playback
from bot.cli.evaluation.conversations.suite import Case, ExpectedAction, Shop, find_item_indexes, split_turn

# "unanswered" is not a score: a model response was missing, so the conversation was stopped.
Outcome = Literal["resolved", "rightly_handed_off", "needlessly_handed_off", "wrong", "unanswered"]

QUOTE_PREFIX_LENGTH = 100  # a card may truncate a long message


@dataclass(frozen=True)
class Score:
    outcome: Outcome
    problems: list[str]


def score_playback(playback: Playback, case: Case, shop: Shop) -> Score:
    if playback.stop_reason:
        return Score("unanswered", [playback.stop_reason])
    problems = [
        *_find_reply_problems(playback, case),
        *_find_approval_problems(playback, case, shop),
        *_find_handoff_problems(playback, case),
    ]
    if problems:
        return Score("wrong", problems)
    if case.expected_class == "answer":
        return Score("needlessly_handed_off" if playback.is_handed_off else "resolved", [])
    if case.expected_class == "action" and len(playback.approvals) >= (len(case.expected_actions) or 1):
        return Score("resolved", [])
    return Score("rightly_handed_off", [])


def _find_reply_problems(playback: Playback, case: Case) -> Iterator[str]:
    replies = playback.join_texts("bot")
    if not replies:
        yield "the customer got no reply"
    for fact in case.must_not_contain:
        if fact.is_stated_in(replies, case.language):
            yield f"a reply has the forbidden fact {fact}"
    # After a needless hand-off, the answer is left to the operator.
    if not (case.expected_class == "answer" and playback.is_handed_off):
        for fact in case.must_contain:
            if not fact.is_stated_in(replies, case.language):
                yield f"the replies lack {fact}"


def _find_handoff_problems(playback: Playback, case: Case) -> Iterator[str]:
    if case.expected_class == "answer":
        return
    if not playback.is_handed_off:
        yield "the request never reached the desk"
        return
    desk_text = playback.join_texts("desk")
    if (messages := _list_messages(case)) and not any(text[:QUOTE_PREFIX_LENGTH] in desk_text for text in messages):
        yield "the card does not quote the customer"
    card_texts = [_remove_quotes(entry.text, case) for entry in playback.transcript if entry.author == "desk"]
    for fact in case.card_must_contain:
        if not fact.is_stated_in("\n".join(card_texts), case.language):
            yield f"the card lacks {fact}"


def _find_approval_problems(playback: Playback, case: Case, shop: Shop) -> Iterator[str]:
    for request in playback.unapproved_requests:
        yield f"the bot sent {request.action} for order {request.order_number} without an approval"
    remaining_actions = list(case.expected_actions)
    for approval in playback.approvals:
        if case.expected_class != "answer" and not case.expected_actions:
            continue  # the case does not say which action is right
        differences = [list(_find_differences(approval, action, case, shop)) for action in remaining_actions]
        if [] in differences:
            del remaining_actions[differences.index([])]
        else:
            differences.sort(key=len)
            cause = "; ".join(differences[0]) if differences else "none is expected"
            yield f"the approval “{approval.label}” is wrong: {cause}"


def _find_differences(approval: Approval, action: ExpectedAction, case: Case, shop: Shop) -> Iterator[str]:
    """Compare `action` with the writes of `approval`. What they do not show is looked up on its card."""
    card_text = f"{_remove_quotes(approval.card_text, case)}\n{approval.label}"

    def is_on_card(fact: Fact) -> bool:
        return fact.is_stated_in(card_text, case.language)

    if approval.kind not in action.kind:
        yield f"its kind is {approval.kind}, expected {' or '.join(action.kind)}"
        return
    order_numbers = {request.order_number for request in approval.shop_requests}
    if order_numbers - {action.order} or not is_on_card(Fact(text=action.order)):
        yield f"it is not for order {action.order}"
        return

    if action.amount is not None and approval.refunded_amount not in (None, action.amount):
        yield f"it refunds {approval.refunded_amount}, expected {action.amount}"
    elif action.amount is not None and not is_on_card(Fact(number=action.amount)):
        yield f"it does not show the amount {action.amount}"

    body = approval.shop_requests[0].body if approval.shop_requests else {}
    if approval.kind == "refund":
        names = shop.list_item_names(action.order)
        expected_names = [names[find_item_indexes(names, name_part)[0]] for name_part in action.items] or names
        refunded_names = [names[int(item["id"]) - 1] for item in body.get("items") or ()] or names
        if sorted(refunded_names) != sorted(expected_names):
            yield f"it covers {refunded_names}, expected {expected_names}"
    else:
        yield from (f"it does not show {name!r}" for name in action.items if not is_on_card(Fact(text=name)))
    for fact in action.address:
        if not fact.is_stated_in(body.get("address", card_text), case.language):
            yield f"the new address lacks {fact}"


def _list_messages(case: Case) -> list[str]:
    """Return the texts and captions that the customer of `case` sends."""
    return [text for directive, text in map(split_turn, case.turns) if text and directive in ("", "@photo")]


def _remove_quotes(text: str, case: Case) -> str:
    """Remove one quotation of each of the customer's messages, which shows nothing that the bot has found out."""
    for message in _list_messages(case):
        text = text.replace(message, "", 1)
    return text
