"""Renders a problem that verification found in a draft."""

from bot.core.i18n import Translator
from graph.llm.schemas import DraftProblem


def format_draft_problem(translator: Translator, problem: DraftProblem) -> str:
    """Return `problem` in the language of `translator`. The verifying model's own sentence is not translated."""
    if problem.kind == "model":
        return problem.text
    return translator(f"card.problem.{problem.kind}", quote=problem.text)
