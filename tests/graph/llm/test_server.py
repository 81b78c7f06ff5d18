import asyncio
import base64
import json
import struct
from contextlib import suppress
from unittest.mock import AsyncMock

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from graph.llm.embeddings import EmbeddingClient
from graph.llm.failures import classify_error, describe_error
from graph.llm.server import ModelServer, ServerConnectionError, StatusError

API_KEY = "sk-secret"


async def echo_request(request):
    """Respond with the `status` and `content` in the request's body, or without them describe the request."""
    body = await request.json()
    if request.path == "/headers/embeddings":
        return web.json_response(dict(request.headers))
    if "status" in body:
        return web.Response(status=body["status"], text=body["content"])
    return web.json_response({"target": request.path_qs, "authorization": request.headers["Authorization"], **body})


@pytest.fixture
async def port():
    application = web.Application()
    application.router.add_post("/{path:.*}", echo_request)
    async with TestServer(application) as server:
        yield server.port


async def post_request(base_url, body, proxy=None):
    server = ModelServer(base_url, API_KEY, proxy)
    try:
        return await server.post_request("embeddings", body)
    finally:
        await server.close()


@pytest.mark.parametrize(
    ("base_url", "expected_target", "expected_authorization"),
    [
        ("http://127.0.0.1:{}", "/embeddings", f"Bearer {API_KEY}"),
        ("http://127.0.0.1:{}/v1/", "/v1/embeddings", f"Bearer {API_KEY}"),
        ("http://127.0.0.1:{}/openai/v1?api-version=1", "/openai/v1/embeddings?api-version=1", f"Bearer {API_KEY}"),
        ("http://user:password@127.0.0.1:{}/v1", "/v1/embeddings", "Basic dXNlcjpwYXNzd29yZA=="),
        ("http://:password@127.0.0.1:{}/v1", "/v1/embeddings", "Basic OnBhc3N3b3Jk"),
    ],
)
async def test_request_keeps_path_query_and_credentials(port, base_url, expected_target, expected_authorization):
    response = await post_request(base_url.format(port), {"input": "Привет"})
    assert response == {"target": expected_target, "authorization": expected_authorization, "input": "Привет"}


@pytest.mark.parametrize(
    ("content", "expected_description"),
    [
        (json.dumps({"error": {"message": f"Wrong key {API_KEY}."}}), "HTTP 401 Wrong key …."),
        (json.dumps({"error": {"message": f"Wrong key:\n{API_KEY}"}}), "HTTP 401 Wrong key: …"),
        (json.dumps({"error": {"message": f"Wrong key «{API_KEY}»"}}), "HTTP 401 Wrong key «…»"),
        (json.dumps([{"error": {"message": "Wrong\nkey"}}]), "HTTP 401 Wrong key"),
        (json.dumps({"error": "Wrong key"}), "HTTP 401 Wrong key"),
        (json.dumps({"message": "Wrong key"}), "HTTP 401 Wrong key"),
        ("<html>Unauthorized</html>", "HTTP 401"),
    ],
)
async def test_error_is_described_without_api_key(port, content, expected_description):
    with pytest.raises(StatusError, match=r"^HTTP 401$") as error_info:
        await post_request(f"http://127.0.0.1:{port}", {"status": 401, "content": content})
    assert (classify_error(error_info.value), describe_error(error_info.value)) == ("key", expected_description)


async def test_request_accepts_json_and_names_user_agent(port):
    headers = await post_request(f"http://127.0.0.1:{port}/headers", {})
    assert (headers["Accept"], headers["User-Agent"]) == ("application/json", "Deskhand")


@pytest.mark.parametrize("prefix", ["", "\N{BYTE ORDER MARK}"])
async def test_json_labelled_text_plain_is_accepted(port, prefix):
    body = {"status": 200, "content": prefix + '{"text": "Привет"}'}
    assert await post_request(f"http://127.0.0.1:{port}", body) == {"text": "Привет"}


@pytest.mark.parametrize("embedding", [[3, 4], base64.b64encode(struct.pack("<2f", 3, 4)).decode()])
async def test_embedding_is_read_as_list_or_base64(embedding):
    server = AsyncMock(spec=ModelServer)
    server.post_request.return_value = {"data": [{"embedding": embedding}], "usage": {"prompt_tokens": 7}}
    calls = []
    assert await EmbeddingClient("local", server).embed_texts(["text"], calls) == [struct.pack("<2f", 0.6, 0.8)]
    assert calls[0].input_tokens == 7


async def test_http_proxy_receives_plain_http_request_without_connect(port):
    headers = await post_request("http://localhost/headers", {}, f"http://user:password@127.0.0.1:{port}")
    assert (headers["Host"], headers["Proxy-Authorization"]) == ("localhost", "Basic dXNlcjpwYXNzd29yZA==")


async def test_http_proxy_receives_connect_for_https_request():
    request_lines = []

    async def refuse_tunnel(reader, writer):
        request_lines.append((await reader.readuntil(b"\r\n\r\n")).splitlines()[0])
        writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse_tunnel, "127.0.0.1") as proxy:
        proxy_url = f"http://user:password@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        with pytest.raises(ServerConnectionError, match=r"^ProxyError$"):
            await post_request("https://localhost/v1", {}, proxy_url)
    assert request_lines == [b"CONNECT localhost:443 HTTP/1.1"]


async def accept_socks_tunnel(reader, writer):
    await reader.readexactly((await reader.readexactly(2))[1])
    writer.write(b"\x05\x00")
    host_and_port = await reader.readexactly((await reader.readexactly(5))[4] + 2)
    writer.write(b"\x05\x00\x00\x01" + bytes(6))
    return host_and_port[:-2]


async def copy_stream(reader, writer):
    with suppress(ConnectionError):
        while chunk := await reader.read(65536):
            writer.write(chunk)
    writer.close()


async def test_socks_proxy_resolves_host_and_carries_request(port):
    requested_hosts = asyncio.Queue()

    async def serve_tunnel(reader, writer):
        host = await accept_socks_tunnel(reader, writer)
        target_reader, target_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy_stream(reader, target_writer), copy_stream(target_reader, writer))
        requested_hosts.put_nowait(host)

    async with await asyncio.start_server(serve_tunnel, "127.0.0.1") as proxy:
        proxy_url = f"socks5://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        response = await post_request("http://localhost/v1", {}, proxy_url)
        assert (response["target"], await requested_hosts.get()) == ("/v1/embeddings", b"localhost")
    with pytest.raises(ServerConnectionError):
        await post_request("http://localhost/v1", {}, proxy_url)
