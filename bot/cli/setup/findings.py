"""Collects and prints the results of checks."""

from collections.abc import AsyncIterator, Iterable
from typing import Literal, NamedTuple

import typer

from graph.errors import SetupError, UnavailableError

Level = Literal["ok", "warn", "FAIL"]
_LEVEL_COLORS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


class Finding(NamedTuple):
    level: Level
    subject: str
    text: str
    fix: str = ""


FindingStream = AsyncIterator[Finding]


async def collect_findings(subject: str, stream: FindingStream) -> list[Finding]:
    """Return the findings of `stream`. An expected error is appended as a failure of `subject`, not raised."""
    findings = []
    try:
        async for finding in stream:
            findings.append(finding)
    except SetupError as error:
        findings.append(Finding("FAIL", subject, str(error)))
    except UnavailableError as error:
        fix = "Check its address and credential, and that this machine can reach it."
        findings.append(Finding("FAIL", subject, str(error), fix))
    return findings


def count_findings(findings: Iterable[Finding], level: Level) -> int:
    return sum(finding.level == level for finding in findings)


def print_findings(findings: Iterable[Finding]) -> None:
    for level, subject, text, fix in findings:
        typer.echo(f"{typer.style(level.ljust(5), fg=_LEVEL_COLORS[level])} {subject:<13}{text}")
        if fix:
            typer.echo(f"{'':19}Fix: {fix}")
