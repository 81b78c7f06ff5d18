"""Tells the admins about a model failure that lasts."""

from functools import partial

from bot.core.dependencies import Dependencies
from bot.core.messaging import notify_admins_daily
from bot.core.unit_of_work import run_unit_of_work


async def report_model_failures(dependencies: Dependencies) -> None:
    """Periodic task: send each kind of lasting failure to the admins, at most once a day."""
    for model in (dependencies.models.triage_model, dependencies.models.draft_model):
        if model and (failure := model.find_lasting_failure()):
            key = f"alerts.model.{failure.kind}"
            alert = dependencies.desk_translator(key, model=model.model_name, detail=failure.detail)
            await run_unit_of_work(dependencies, partial(notify_admins_daily, subject=key, body=alert))
