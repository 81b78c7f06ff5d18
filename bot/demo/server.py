"""The demo's web server. It exposes the user's own orders, so it accepts only same-origin requests on loopback."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from bot.core.http_server import serve_application
from bot.demo.environment import CustomerLookupError, DemoEnvironment
from bot.demo.page_state import build_page_state
from bot.sandbox.chats import Message
from bot.sandbox.errors import ApiError
from bot.sandbox.loopback import LOOPBACK_HOST, SHUTDOWN_TIMEOUT
from bot.sandbox.users import SimulatedUser
from bot.sandbox.validation import MAX_UPLOAD_BYTES, validate_upload
from graph.errors import UnavailableError

STATIC_DIRECTORY = Path(__file__).with_name("static")
# Explicit, because on Windows `mimetypes` reads the type of a script from the registry.
CONTENT_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
REFRESH_INTERVAL = 2
DEBOUNCE_DELAY = 0.03
TOAST_TIMEOUT = 10


class UploadedFile(BaseModel):
    name: str
    data: Base64Bytes
    is_photo: bool


class ChatAction(BaseModel):
    chat_id: int
    thread_id: int | None = None
    message_id: int | None = None  # The message to reply to, to edit, or whose button is pressed.
    text: str = ""  # For a button press, the callback data.
    files: list[UploadedFile] = Field([], max_length=10)


class DemoOptions(BaseModel):
    language: Literal["en", "ru"] | None = None
    is_night: bool | None = None
    customer_query: str | None = Field(None, max_length=100)


@asynccontextmanager
async def serve_demo_page(environment: DemoEnvironment, port: int) -> AsyncIterator[str]:
    """Serve the page on the loopback `port`, or on any free port if it is 0, and yield its URL."""
    application = DemoServer(environment).create_application()
    async with serve_application(
        application, (LOOPBACK_HOST, port), "--port", shutdown_timeout=SHUTDOWN_TIMEOUT, handler_cancellation=True
    ) as bound_port:
        yield f"http://{LOOPBACK_HOST}:{bound_port}"


class DemoServer:
    def __init__(self, environment: DemoEnvironment) -> None:
        self._environment = environment

    def create_application(self) -> web.Application:
        application = web.Application(
            middlewares=[_require_same_origin, _translate_errors], client_max_size=MAX_UPLOAD_BYTES
        )
        application.on_response_prepare.append(_add_security_headers)
        application.router.add_get("/state", self._stream_state)
        application.router.add_get("/files/{id}", self._download_file)
        application.router.add_post("/options", self._apply_options)
        application.router.add_post("/{action:send|edit|press|share}", self._perform_action)
        application.router.add_get(r"/{name:([a-z0-9_]+\.(css|js|svg))?}", _serve_static_file)
        return application

    async def _stream_state(self, request: web.Request) -> web.StreamResponse:
        """Send the page state as a server-sent event whenever it changes."""
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        previous_state = None
        with suppress(ConnectionError):
            while True:
                # Taken first, so that a change during serialization is not missed.
                change_event = self._environment.telegram.change_event
                state = json.dumps(await build_page_state(self._environment))
                if state != previous_state:
                    await response.write(f"data: {state}\n\n".encode())
                    previous_state = state
                with suppress(TimeoutError):
                    async with asyncio.timeout(REFRESH_INTERVAL):
                        await change_event.wait()
                await asyncio.sleep(DEBOUNCE_DELAY)
        return response

    async def _download_file(self, request: web.Request) -> web.Response:
        if (file := self._environment.telegram.files.get(request.match_info["id"])) is None:
            raise web.HTTPNotFound
        # Always an attachment, so that an upload cannot run as a page of this origin. An <img> still displays it.
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"}
        return web.Response(body=file.data, content_type="application/octet-stream", headers=headers)

    async def _apply_options(self, request: web.Request) -> web.Response:
        environment = self._environment
        options = DemoOptions.model_validate_json(await request.read())
        if options.language:
            await environment.set_language(options.language)
        if options.is_night is not None:
            environment.set_night_mode(options.is_night)
        customer_id = None
        if options.customer_query is not None:
            customer_id = (await environment.add_customer(options.customer_query)).user.id
        environment.telegram.notify_change()
        return web.json_response({"customer_id": customer_id})

    async def _perform_action(self, request: web.Request) -> web.Response:
        action = ChatAction.model_validate_json(await request.read())
        user = self._get_user(action.chat_id)
        message = user.chat.get_message(action.message_id, "use") if action.message_id else None
        match request.match_info["action"]:
            case "send" if action.thread_id is None or action.thread_id in user.chat.topics:
                _send_messages(user, action, message)
            case "share" if user.phone:
                user.share_contact()
            case "edit" if message and not message.is_from_bot:
                user.edit_message(message, action.text)
            case "press" if message:
                return await self._press_button(user, message, action.text)
            case _:
                raise web.HTTPBadRequest
        return web.json_response({})

    async def _press_button(self, user: SimulatedUser, message: Message, data: str) -> web.Response:
        press = user.send_button_press(message, data=data)
        with suppress(TimeoutError):
            async with asyncio.timeout(TOAST_TIMEOUT):
                while not press.is_answered:
                    await self._environment.telegram.change_event.wait()
        return web.json_response({"toast": press.toast})

    def _get_user(self, chat_id: int) -> SimulatedUser:
        """Return the simulated user who acts in the chat `chat_id`."""
        operator = self._environment.operator
        customers = self._environment.customers.values()
        for user in (operator, operator.in_private_chat, *(customer.user for customer in customers)):
            if user.chat.id == chat_id:
                return user
        raise web.HTTPNotFound


def _send_messages(user: SimulatedUser, action: ChatAction, reply_to: Message | None) -> None:
    kind = "photo" if all(file.is_photo for file in action.files) else "document"
    for file in action.files:
        validate_upload(kind, file.data)
    if not action.files:
        user.send_text(action.text, thread_id=action.thread_id, reply_to=reply_to)
    elif kind == "photo" and len(action.files) > 1:
        photos = [file.data for file in action.files]
        user.send_album(photos, caption=action.text, thread_id=action.thread_id, reply_to=reply_to)
    else:
        for index, file in enumerate(action.files):
            caption = "" if index else action.text
            user.send_media(
                kind, file.data, caption=caption, name=file.name, thread_id=action.thread_id, reply_to=reply_to
            )


async def _serve_static_file(request: web.Request) -> web.Response:
    path = STATIC_DIRECTORY / (request.match_info["name"] or "index.html")
    if not path.is_file():
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=CONTENT_TYPES[path.suffix], charset="utf-8")


@web.middleware
async def _require_same_origin(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Check the Host header against DNS rebinding, and the Origin header against cross-site requests."""
    is_local = request.host.partition(":")[0] in (LOOPBACK_HOST, "localhost")
    origin = request.headers.get("Origin")
    is_same_origin = origin == f"http://{request.host}" if origin else request.method != "POST"
    if not (is_local and is_same_origin):
        raise web.HTTPForbidden(text="The demo answers only its own page on this computer.")
    return await handler(request)


@web.middleware
async def _translate_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Convert expected errors into a 400 response whose `error` the page displays."""
    try:
        return await handler(request)
    except CustomerLookupError as error:
        description: str = error.code
    except (ApiError, UnavailableError) as error:
        description = str(error).removeprefix("Bad Request: ")
    except ValidationError as error:
        description = error.errors()[0]["msg"]
    return web.json_response({"error": description}, status=400)


async def _add_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(SECURITY_HEADERS)
