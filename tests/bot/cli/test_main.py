import subprocess
import sys

from typer.main import get_command

from bot.cli.main import cli

PARAMETERS_BY_COMMAND = {
    "run": [],
    "demo": ["--port", "--browser", "--no-browser"],
    "init": [],
    "doctor": [],
    "graph": ["--output", "-o", "--language"],
    "order": ["number", "--json"],
    "product": ["query", "--json"],
    "link": ["number", "--bot", "--date"],
    "texts": [],
    "backup": ["file"],
    "restore": ["file"],
    "move": [],
    "version": [],
    "eval conversations": ["file", "--json", "--verbose", "-v", "--case", "--record", "--replay", "--concurrency"],
    "eval triage": ["file", "--json"],
    "eval search": ["file", "--json"],
    "eval replay": ["--last", "--ticket", "--json"],
}


def iterate_commands(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from iterate_commands(command, f"{prefix}{name} ")
        else:
            yield f"{prefix}{name}", command


def test_cli_commands_and_options_keep_public_names():
    parameters_by_command = {
        name: [option for parameter in command.params for option in (*parameter.opts, *parameter.secondary_opts)]
        for name, command in iterate_commands(get_command(cli))
    }
    assert parameters_by_command == PARAMETERS_BY_COMMAND


def test_help_imports_no_slow_library():
    program = """
import atexit, sys
from bot.cli.main import main
slow_libraries = {"aiogram", "aiohttp", "asyncio", "langgraph", "pydantic", "sqlalchemy"}
atexit.register(lambda: print(sorted(slow_libraries & set(sys.modules)), file=sys.stderr))
main()"""
    process = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True, text=True, check=True)
    assert process.stderr.strip() == "[]"
