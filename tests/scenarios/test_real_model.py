"""The built-in English conversations on a real model, SmolLM3-3B, which triages, drafts and verifies.

python -m venv llama
llama/bin/pip install "llama-cpp-python[server]" gguf huggingface_hub ml_dtypes safetensors
llama/bin/python tests/support/convert_to_gguf.py smollm3.gguf
LLAMA_PYTHON=llama/bin/python LLAMA_MODEL=smollm3.gguf pytest -m slow -s tests/scenarios/test_real_model.py
"""

import asyncio
import json
import os
import socket
import sys
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest

PYTHON_PATH, MODEL_PATH = os.environ.get("LLAMA_PYTHON"), os.environ.get("LLAMA_MODEL")
MODEL_NAME = "HuggingFaceTB/SmolLM3-3B"
MODEL_TIMEOUT = 900
SERVER_OPTIONS = {
    "host": "127.0.0.1",
    "n_ctx": 8192,
    "n_threads": os.cpu_count(),
    "seed": 1,
    "logits_all": False,
    "cache": True,  # keeps the shared prefix of each kind of prompt
    "cache_size": 6 * 2**30,
    "verbose": False,
}
pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(4 * 3600),
    pytest.mark.skipif(
        not (PYTHON_PATH and MODEL_PATH), reason="set LLAMA_PYTHON and LLAMA_MODEL; see this file's docstring"
    ),
]


@pytest.fixture
async def llama_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    options = SERVER_OPTIONS | {"model": MODEL_PATH, "model_alias": MODEL_NAME, "port": port}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    # By default a thread spins while it waits for the others, which wastes the CPU on a busy machine.
    environment = os.environ | {"OMP_WAIT_POLICY": "passive"}
    server = await asyncio.create_subprocess_exec(PYTHON_PATH, "-m", "llama_cpp.server", *arguments, env=environment)
    url = f"http://127.0.0.1:{port}/v1"
    try:
        async with aiohttp.ClientSession(raise_for_status=True) as session:
            while True:
                assert server.returncode is None, "The model server exited during start-up."
                with suppress(aiohttp.ClientError):
                    async with session.get(f"{url}/models"):
                        break
                await asyncio.sleep(0.2)
        yield url
    finally:
        with suppress(ProcessLookupError):
            server.kill()
        await server.wait()


async def test_english_conversations_on_real_model_are_all_scored_without_unapproved_write(llama_url, tmp_path):
    environment = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "OPENAI_BASE_URL": llama_url,
        "TRIAGE_MODEL": MODEL_NAME,
        "DRAFT_MODEL": MODEL_NAME,
        "MODEL_TIMEOUT": str(MODEL_TIMEOUT),
    }
    arguments = "-m bot eval conversations --case en* --concurrency 1 --record responses.json --verbose --json"
    # `tmp_path` has no .env file. Each transcript goes to stderr as its conversation ends.
    process = await asyncio.create_subprocess_exec(
        sys.executable, *arguments.split(), cwd=tmp_path, env=environment, stdout=asyncio.subprocess.PIPE
    )
    output, _ = await process.communicate()
    report = json.loads(output)
    problems = [problem for conversation in report.pop("conversations") for problem in conversation["problems"]]
    print(report, f"The responses are recorded in {tmp_path}.", sep="\n")

    assert report["unanswered"] == 0
    assert report["resolved"] > 0
    assert [problem for problem in problems if "without an approval" in problem] == []
