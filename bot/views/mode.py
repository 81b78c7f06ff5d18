"""Renders the automation policy for `/mode`."""

from bot.core.i18n import Translator
from bot.core.outgoing import Markup
from bot.core.unit_of_work import UnitOfWork
from bot.telegram.callbacks import ModeCallback
from bot.telegram.formatting import FormattedText, format_bold, join_lines, join_paragraphs
from bot.telegram.keyboards import build_button, build_keyboard
from graph.context import SWITCHABLE_INTENTS, AutomationPolicy
from graph.domain.intent import ACTION_INTENTS, INTENTS, Intent
from storage.repositories import runtime_state, spend
from storage.repositories.inbox import DESK_PARTITION_ID
from storage.repositories.statistics import DraftCounts

DRAFT_STATISTICS_DAYS = 30
ALL_INTENTS_INDEX = len(SWITCHABLE_INTENTS)  # as `ModeCallback.intent_index`, selects every switchable intent


def render_mode(unit_of_work: UnitOfWork, draft_counts: DraftCounts) -> tuple[FormattedText, Markup]:
    """Return each intent's mode with its share of drafts sent unchanged, today's spend, and the toggle buttons."""
    translator, policy = unit_of_work.desk_translator, runtime_state.get_automation_policy(unit_of_work.transaction)

    def render_intent(intent: Intent, mode: str) -> FormattedText:
        label = translator(f"common.intent.{intent}").capitalize()
        return join_lines(
            FormattedText.join_parts(format_bold(label), translator(f"mode.state.{mode}"), separator=": "),
            _format_unchanged_share(translator, draft_counts, intent),
        )

    switchable_lines = (
        render_intent(intent, "review" if intent in policy.review_first_intents else "automatic")
        for intent in SWITCHABLE_INTENTS
    )
    body = join_paragraphs(
        format_bold(translator("mode.paused")) if policy.is_paused else None,
        join_lines(*switchable_lines),
        join_lines(*(render_intent(intent, "person") for intent in INTENTS if intent in ACTION_INTENTS)),
        translator("mode.legend", days=DRAFT_STATISTICS_DAYS) if draft_counts else translator("mode.no_drafts"),
        _format_budget(unit_of_work),
    )
    return body, _build_toggle_keyboard(translator, policy)


def _format_unchanged_share(translator: Translator, draft_counts: DraftCounts, intent: Intent) -> str | None:
    unchanged_count = draft_counts[intent, True]
    if not (total_count := unchanged_count + draft_counts[intent, False]):
        return None
    percent = round(100 * unchanged_count / total_count)
    return translator("mode.share", percent=percent, sent=unchanged_count, total=total_count)


def _format_budget(unit_of_work: UnitOfWork) -> str:
    dependencies, translator = unit_of_work.dependencies, unit_of_work.desk_translator
    if not dependencies.models.triage_model:
        return translator("mode.no_models")
    return translator(
        "mode.budget",
        spent=translator.format_dollars(spend.get_daily_spend(unit_of_work.transaction, unit_of_work.today)),
        budget=translator.format_dollars(dependencies.settings.daily_budget_usd),
    )


def _build_toggle_keyboard(translator: Translator, policy: AutomationPolicy) -> Markup:
    """Return one button in each row. `is_enabled` is the requested state of review mode, or of the pause."""

    def build_review_callback(intent_index: int, *, is_enabled: bool) -> ModeCallback:
        return ModeCallback(
            action="mode", partition_id=DESK_PARTITION_ID, intent_index=intent_index, is_enabled=int(is_enabled)
        )

    buttons = []
    for intent_index, intent in enumerate(SWITCHABLE_INTENTS):
        is_reviewed = intent in policy.review_first_intents
        label_key = "mode.button.automatic" if is_reviewed else "mode.button.review"
        label = translator(label_key, intent=translator(f"common.intent.{intent}"))
        buttons.append(build_button(label, build_review_callback(intent_index, is_enabled=not is_reviewed)))
    if any(intent not in policy.review_first_intents for intent in SWITCHABLE_INTENTS):
        review_all_callback = build_review_callback(ALL_INTENTS_INDEX, is_enabled=True)
        buttons.append(build_button(translator("mode.button.review_all"), review_all_callback))
    pause_label = translator("mode.button.resume" if policy.is_paused else "mode.button.pause")
    pause_callback = ModeCallback(
        action="mode_pause", partition_id=DESK_PARTITION_ID, is_enabled=int(not policy.is_paused)
    )
    buttons.append(build_button(pause_label, pause_callback))
    return build_keyboard(*([button] for button in buttons))
