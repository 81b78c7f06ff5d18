"""Runs every check of `deskhand doctor`. No check writes, or takes a running bot's lock."""

from collections.abc import Callable
from functools import partial

from bot.cli.setup.findings import Finding, FindingStream, collect_findings
from bot.cli.setup.installation_checks import check_setting_names, check_storage
from bot.cli.setup.model_checks import check_embeddings, check_models
from bot.cli.setup.shop_checks import check_catalog, check_documents, check_orders, check_texts
from bot.cli.setup.telegram_checks import check_telegram
from bot.settings import Settings


async def run_all_checks(settings: Settings) -> list[Finding]:
    checks: dict[str, Callable[[Settings], FindingStream]] = {
        "Telegram": check_telegram,
        "Models": partial(check_models, include_verifier=True),
        "Embeddings": check_embeddings,
        "Orders": check_orders,
        "Documents": check_documents,
        "Catalog": check_catalog,
        "Texts": check_texts,
        "Storage": check_storage,
        "Settings": check_setting_names,
    }
    findings = []
    # Sequentially, because parsing a large export at the same time could make a model call time out.
    for subject, run_check in checks.items():
        findings += await collect_findings(subject, run_check(settings))
    return findings
