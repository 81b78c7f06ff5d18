"""The `deskhand demo` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from graph.errors import SetupError

if TYPE_CHECKING:
    from bot.settings import Settings

DEFAULT_PORT = 8765
# The only settings that the demo takes from the user. The others could reach their real bot, desk or data.
INHERITED_SETTING_PREFIXES = (
    "openai_",
    "orders_",
    "knowledge_dir",
    "catalog_source",
    "shop_country",
    "shop_name",
    "texts_file",
    "time_zone",
    "desk_language",
    "proxy_url",
    "triage_model",
    "draft_model",
    "embedding_model",
    "voice_model",
    "model_timeout",
    "daily_budget_usd",
)


def run_demo(
    port: Annotated[
        int | None,
        typer.Option("--port", min=0, max=65535, help=f"Default: {DEFAULT_PORT}, or any free port if it is busy."),
    ] = None,
    open_browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page.")] = True,
) -> None:
    """Try the bot on a page in your browser, with no token and no key."""
    import asyncio

    settings = load_demo_settings()
    typer.echo("Starting the demo…")
    asyncio.run(_serve_demo(settings, port, open_browser))


def load_demo_settings() -> "Settings":
    """Load the settings that match INHERITED_SETTING_PREFIXES, and leave the others at their defaults."""
    from bot.settings import load_selected_settings

    return load_selected_settings(INHERITED_SETTING_PREFIXES)


async def _serve_demo(settings: "Settings", port: int | None, open_browser: bool) -> None:
    """Serve the demo until SIGINT or SIGTERM. A `port` of None means DEFAULT_PORT, or any free port if that is busy."""
    import asyncio
    import logging
    import signal
    import threading
    import webbrowser
    from contextlib import AsyncExitStack

    from bot.core.logs import configure_logging
    from bot.demo.environment import open_demo_environment
    from bot.demo.server import serve_demo_page

    configure_logging(logging.WARNING)
    stop_event = asyncio.Event()
    async with open_demo_environment(settings) as environment, AsyncExitStack() as stack:
        try:
            url = await stack.enter_async_context(serve_demo_page(environment, DEFAULT_PORT if port is None else port))
        except SetupError:
            if port is not None:
                raise
            url = await stack.enter_async_context(serve_demo_page(environment, 0))
        loop = asyncio.get_running_loop()
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: loop.call_soon_threadsafe(stop_event.set))
        typer.echo(f"The demo is at {url}  (Ctrl+C stops it and erases its chats)")
        if open_browser:
            # In a thread, because a text-mode browser blocks until it exits.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        await stop_event.wait()
