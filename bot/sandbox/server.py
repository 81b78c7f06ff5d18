"""The aiohttp application that serves the fake Bot API."""

import inspect
import json
from collections.abc import Callable
from typing import Any

from aiohttp import web

from bot.sandbox import management_methods, message_methods
from bot.sandbox.chats import File
from bot.sandbox.errors import ApiError, BadRequestError
from bot.sandbox.json_types import JsonObject
from bot.sandbox.telegram import FakeTelegram
from bot.sandbox.validation import MAX_UPLOAD_BYTES

METHODS: dict[str, Any] = {
    name.lower(): method for name, method in (message_methods.METHODS | management_methods.METHODS).items()
}
# Form fields whose values are JSON. All other fields are strings.
JSON_FIELDS = {"chat_id", "from_chat_id", "user_id", "message_id", "message_ids", "message_thread_id"}
JSON_FIELDS |= {"reply_parameters", "entities", "caption_entities", "reply_markup", "link_preview_options"}
JSON_FIELDS |= {"commands", "scope", "show_alert", "offset", "limit", "timeout", "allowed_updates"}
JSON_FIELDS |= {"drop_pending_updates", "media", "reaction"}


def create_bot_api_application(telegram: FakeTelegram) -> web.Application:
    async def call_method(request: web.Request) -> web.Response:
        try:
            if request.match_info["token"] != telegram.token:
                raise ApiError(401, "Unauthorized")
            method: Callable[[FakeTelegram, JsonObject], Any] | None = METHODS.get(request.match_info["method"].lower())
            if method is None:
                raise ApiError(404, "Not Found: method not found")
            result = method(telegram, await read_params(request))
            if inspect.isawaitable(result):
                result = await result
            return web.json_response({"ok": True, "result": result})
        except ApiError as error:
            return render_api_error(error)
        finally:
            telegram.notify_change()

    async def download_file(request: web.Request) -> web.Response:
        file = telegram.files.get(request.match_info["path"])
        if file is None or request.match_info["token"] != telegram.token:
            return render_api_error(ApiError(404, "Not Found"))
        return web.Response(body=file.data)

    async def stop_webhook_delivery(application: web.Application) -> None:
        await telegram.updates.set_webhook(None)

    application = web.Application(client_max_size=MAX_UPLOAD_BYTES)
    application.router.add_route("*", "/bot{token}/{method}", call_method)
    application.router.add_get("/file/bot{token}/{path}", download_file)
    application.on_shutdown.append(stop_webhook_delivery)
    return application


async def read_params(request: web.Request) -> JsonObject:
    """Return the method parameters from the JSON body, the query string and the form of `request`."""
    params: JsonObject = await request.json() if request.content_type == "application/json" else {}
    for name, value in [*request.query.items(), *(await request.post()).items()]:
        if isinstance(value, web.FileField):
            value.file.seek(0)
            params[name] = File("", value.filename, value.file.read())
        else:
            try:
                params[name] = json.loads(value) if name in JSON_FIELDS else value
            except ValueError:
                raise BadRequestError("chat not found" if name.endswith("chat_id") else f"can't parse {name}") from None
    return params


def render_api_error(error: ApiError) -> web.Response:
    body: JsonObject = {"ok": False, "error_code": error.code, "description": error.description}
    if error.parameters:
        body["parameters"] = error.parameters
    headers = {"Retry-After": str(error.parameters["retry_after"])} if "retry_after" in error.parameters else None
    return web.json_response(body, status=error.code, headers=headers)
