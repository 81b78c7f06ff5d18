"""The `deskhand doctor` command."""

import typer

from bot.cli.garbage_collection import reduce_collections
from bot.cli.setup.findings import count_findings, print_findings


@reduce_collections()
def run_doctor() -> None:
    """Check Telegram, the models, the orders and the documents. Safe beside a running bot. Exits 1 on a failure."""
    import asyncio

    from bot.settings import load_settings

    # Before the slow import, so that an invalid setting is reported immediately.
    settings = load_settings()
    from bot.cli.setup.checks import run_all_checks

    findings = asyncio.run(run_all_checks(settings))
    print_findings(findings)
    failure_count = count_findings(findings, "FAIL")
    typer.echo(f"\n{failure_count} failure(s), {count_findings(findings, 'warn')} warning(s).")
    if failure_count:
        typer.echo("Fix the failures, then run `deskhand doctor` again.")
        raise typer.Exit(1)
