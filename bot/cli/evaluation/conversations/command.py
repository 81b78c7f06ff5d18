"""The options of `deskhand eval conversations`, and its files and output."""

import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.garbage_collection import reduce_collections
from bot.cli.output import print_diagnostic
from graph.errors import SetupError

if TYPE_CHECKING:
    from bot.cli.evaluation.conversations.suite import Case, Suite
    from bot.settings import Settings

BUILT_IN_SUITE_PATH = Path(__file__).with_name("suite.json")
# The only settings that a run takes from the user. The others could reach their real bot, desk, shop or data.
INHERITED_SETTING_PREFIXES = (
    "openai_",
    "proxy_url",
    "triage_model",
    "draft_model",
    "embedding_model",
    "model_timeout",
    "knowledge_dir",
    "catalog_source",
    "shop_name",
    "texts_file",
    "desk_language",
)


@reduce_collections()
def evaluate_conversations(
    file: Annotated[
        Path, typer.Argument(help="A suite in JSON. By default, the built-in one.", show_default=False)
    ] = BUILT_IN_SUITE_PATH,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores and every transcript as JSON.")] = False,
    is_verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Print transcripts and cards.")] = False,
    id_patterns: Annotated[
        list[str] | None, typer.Option("--case", help="Play only the cases with this id, like en01 or 'en*'.")
    ] = None,
    record_path: Annotated[Path | None, typer.Option("--record", help="Add the model responses to this file.")] = None,
    replay_path: Annotated[Path | None, typer.Option("--replay", help="Take model responses from this file.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=32, help="How many conversations to play at a time.")] = 4,
) -> None:
    """Play scripted conversations through the bot and score them. Exits 1 if any is wrong or unanswered."""
    import asyncio
    import logging

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from bot.cli.evaluation.conversations import report
    from bot.cli.evaluation.conversations.recording import Recording, write_json_object
    from bot.cli.evaluation.conversations.runner import CaseResult, SuiteRunner
    from bot.cli.evaluation.conversations.suite import load_suite, read_json_object
    from bot.core.logs import configure_logging
    from bot.settings import load_selected_settings

    settings, suite = load_selected_settings(INHERITED_SETTING_PREFIXES), load_suite(file)
    cases = _select_cases(suite, id_patterns or ["*"], settings)
    if record_path and not (settings.has_model_server or replay_path):
        raise SetupError("--record needs a model. Set OPENAI_API_KEY or OPENAI_BASE_URL.")
    recording = Recording(settings.has_model_server, read_json_object(replay_path) if replay_path else {})
    earlier_responses = read_json_object(record_path) if record_path and record_path.exists() else {}
    if any(not isinstance(response, dict | None) for response in (earlier_responses | recording.responses).values()):
        paths = " or ".join(str(path) for path in {replay_path, record_path} if path)
        raise SetupError(f"{paths} is not a recording, which maps each prompt's id to a response object.")

    def save_responses() -> None:
        if record_path:
            write_json_object(record_path, earlier_responses | recording.responses)

    def handle_result(result: CaseResult) -> None:
        save_responses()
        progress.advance(task_id)
        if is_verbose:
            print(report.format_transcript(result), file=sys.stderr if as_json else sys.stdout, flush=True)

    save_responses()  # an unwritable file must fail before any call is billed
    configure_logging(logging.ERROR)
    runner = SuiteRunner(settings, suite, recording, bool(replay_path) and not settings.has_model_server, handle_result)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=sys.stdout.isatty()) as progress:
        task_id = progress.add_task("Conversations", total=len(cases))
        results = asyncio.run(runner.run_cases(cases, concurrency))

    sources = [str(replay_path)] if replay_path else []
    sources += dict.fromkeys([settings.triage_model, settings.draft_model]) if settings.has_model_server else []
    format_results = report.format_json if as_json else report.format_summary
    typer.echo(format_results(results, ", ".join(sources) or "no model"))
    if unchecked_count := sum(not case.has_checks for case in cases):
        print_diagnostic(f"{unchecked_count} case(s) list no facts or actions, so only their routing is scored.")
    if replay_path:
        pending_path = replay_path.with_suffix(".pending.json")
        if recording.pending_prompts:
            write_json_object(pending_path, dict(sorted(recording.pending_prompts.items())))
            print_diagnostic(f"{len(recording.pending_prompts)} prompt(s) have no response; see {pending_path}.")
        else:
            pending_path.unlink(missing_ok=True)
    if any(result.score.outcome in ("wrong", "unanswered") for result in results):
        raise typer.Exit(1)


def _select_cases(suite: "Suite", id_patterns: list[str], settings: "Settings") -> list["Case"]:
    """Return the cases of `suite` whose id matches any of `id_patterns`. Raise SetupError if one cannot be played."""
    for pattern in id_patterns:
        if not any(fnmatchcase(case.id, pattern) for case in suite.cases):
            raise SetupError(f"--case {pattern!r} matches no case's id.")
    cases = [case for case in suite.cases if any(fnmatchcase(case.id, pattern) for pattern in id_patterns)]
    for case in cases:
        if suite.shops[case.shop].knowledge is None and not settings.knowledge_dir:
            raise SetupError(f"Shop {case.shop!r} has no field knowledge, and KNOWLEDGE_DIR is not set.")
    return cases
