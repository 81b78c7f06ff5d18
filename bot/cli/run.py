"""The `deskhand run` command."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from graph.errors import SetupError, UnavailableError

if TYPE_CHECKING:
    from bot.settings import Settings

SHUTDOWN_TIMEOUT = 8.5  # A service manager sends SIGKILL after 10 seconds.
GC_THRESHOLD = 10_000  # Reference counting frees most of a turn's objects before this many accumulate.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run_bot() -> None:
    """Run the bot."""
    _install_signal_handlers(lambda: os._exit(0))  # nothing is stored yet, and an import cannot be cancelled
    from bot.settings import load_settings, require_setting

    settings = load_settings()
    # Before the slow imports, so that a missing setting is reported immediately.
    for field_name in ("bot_token", "operator_chat_id", "orders_source"):
        require_setting(getattr(settings, field_name), field_name.upper())
    serve_until_signal(settings)


def serve_until_signal(settings: "Settings") -> None:
    """Run the application until one of STOP_SIGNALS arrives."""
    import asyncio
    import gc
    from importlib import import_module

    gc.disable()  # imports leave almost no garbage
    from bot.cli.huge_pages import collapse_heap_pages
    from bot.core.logs import configure_logging, logger
    from bot.settings import get_order_source_arguments
    from storage.orders.factory import open_order_source

    async def serve_forever() -> None:
        # The application takes seconds to import, and the shop answers the connection check meanwhile.
        order_source, _ = await asyncio.gather(
            open_order_source(*get_order_source_arguments(settings), settings.data_dir),
            asyncio.to_thread(import_module, "bot.app"),
        )
        from bot.app import run_application

        # What survives start-up is never freed, so only the youngest generation is collected, and the rest is frozen.
        older_thresholds = gc.get_threshold()[1:]
        gc.set_threshold(GC_THRESHOLD, GC_THRESHOLD)
        gc.freeze()
        gc.enable()

        loop, main_task = asyncio.get_running_loop(), asyncio.current_task()

        def cancel_main_task() -> None:
            if main_task and not main_task.done():
                loop.call_soon_threadsafe(main_task.cancel)

        _install_signal_handlers(cancel_main_task)
        async with run_application(settings, order_source) as dependencies:
            await dependencies.models.wait_until_loaded()  # so that the model library is frozen too
            gc.freeze()
            gc.set_threshold(GC_THRESHOLD, *older_thresholds)
            await asyncio.to_thread(collapse_heap_pages)
            await asyncio.Future()

    configure_logging()
    if sys.platform == "win32":
        # psycopg does not support the default event loop of Windows.
        loop_factory = asyncio.SelectorEventLoop if settings.database_url else None
    else:
        from uvloop import new_event_loop as loop_factory
    try:
        with asyncio.Runner(loop_factory=loop_factory) as runner:
            runner.run(serve_forever())
    except asyncio.CancelledError:
        logger.info("stopped")
    except (SetupError, UnavailableError):
        raise
    except Exception:
        # The logger redacts the exception's message, which could quote a token or a customer's text.
        logger.exception("the bot cannot go on")
        sys.exit(1)


def _install_signal_handlers(on_stop: Callable[[], object]) -> None:
    """Call `on_stop` at the first of STOP_SIGNALS, and force an exit SHUTDOWN_TIMEOUT seconds later."""

    def handle_signal(*_: object) -> None:
        for signal_number in STOP_SIGNALS:
            signal.signal(signal_number, signal.SIG_IGN)
        # A forced exit is safe, because all unfinished work is still in the inbox or the outbox.
        exit_timer = threading.Timer(SHUTDOWN_TIMEOUT, os._exit, [1])
        exit_timer.daemon = True
        exit_timer.start()
        on_stop()

    for signal_number in STOP_SIGNALS:
        signal.signal(signal_number, handle_signal)
