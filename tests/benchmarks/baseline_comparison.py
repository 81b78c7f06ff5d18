"""Runs seeded workloads through the baseline and through Deskhand, each in its own process. Needs Linux."""

import argparse
import asyncio
import random
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from aiohttp import web
from pydantic import SecretStr

from bot.llm.pricing import calculate_cost, load_token_rates
from graph.llm.draft_prompts import DRAFT_INSTRUCTIONS, VERIFICATION_INSTRUCTIONS
from graph.llm.prompts import TRIAGE_INSTRUCTIONS
from graph.trace import ModelCall
from tests.benchmarks.reporting import format_range, print_header, print_row, read_cpu_seconds, read_peak_megabytes
from tests.benchmarks.workload import CATALOG_CSV, KNOWLEDGE_FILES, TICKET_TEMPLATES
from tests.scenarios.setup_steps import find_button_label
from tests.support.harness import Harness

BASELINE_ARGUMENTS = ["-m", "tests.benchmarks.baseline"]
DESKHAND_ARGUMENTS = ["-m", "bot", "run"]
TRIAGE_MODEL = "gpt-5.6-luna"
DRAFT_MODEL = "gpt-5.6-terra"
MODEL_DELAYS = {TRIAGE_MODEL: 0.5, DRAFT_MODEL: 2.0}
SHOP_DELAY = 0.6
WARM_UP_TICKET_COUNT = 5
WARM_UP_TEMPLATE = TICKET_TEMPLATES[6]  # needs the shop, a passage and both models
BYTES_PER_TOKEN = 4  # accurate for English, and too high for Russian
OUTPUT_TOKEN_COUNTS = {TRIAGE_MODEL: 60, DRAFT_MODEL: 300}
MIN_CACHED_TOKEN_COUNT = 1024  # OpenAI caches no shorter prefix
# Deskhand marks a cache breakpoint after each of these. It sends the mark only to OpenAI, so the fake never sees it.
STATIC_INSTRUCTIONS = (TRIAGE_INSTRUCTIONS, DRAFT_INSTRUCTIONS, VERIFICATION_INSTRUCTIONS)


def find_template(customer_text):
    return next(template for template in TICKET_TEMPLATES if template.text.partition("{}")[0] in customer_text)


def is_russian(text):
    return bool(re.search("[а-я]", text))


def build_triage_response(prompt):
    customer_text = prompt.latest_customer_text
    template = find_template(customer_text)
    products = prompt.get_section("Products")
    return {
        "intent": template.intent,
        "order_ids": re.findall(r"\d{5}", customer_text),
        "language": "ru" if is_russian(customer_text) else "en",
        "faq": template.approved_question,
        "product_ids": [product["id"] for product in products if product["name"] == template.quoted_product],
    }


def build_reply(prompt):
    """Return the ticket's expected fact, but only if `prompt` contains it in a passage, a product or an order."""
    customer_text = prompt.latest_customer_text
    fact = find_template(customer_text).expected_fact.format(*re.findall(r"\d{5}", customer_text))
    if fact and fact in prompt.system_text:
        return f"{fact}."
    return "Жаль, что не подошло." if is_russian(customer_text) else "We are sorry that they do not fit."


def add_response_delay(server, get_delay):
    """Delay each response of `server` by `await get_delay(request)` seconds."""

    @web.middleware
    async def delay_response(request, handler):
        await asyncio.sleep(await get_delay(request))
        return await handler(request)

    application = server.create_application()
    application.middlewares.append(delay_response)
    server.create_application = lambda: application


@asynccontextmanager
async def open_fake_servers():
    """Yield a Harness whose servers run with realistic delays and rate limits, and whose bot is not started."""

    async def get_model_delay(request):
        return MODEL_DELAYS.get((await request.json())["model"], 0)

    async def get_shop_delay(request):
        return SHOP_DELAY

    async with AsyncExitStack() as stack:
        harness = Harness(Path(stack.enter_context(tempfile.TemporaryDirectory())), "forum")
        harness.knowledge_dir.mkdir()
        for file_name, text in KNOWLEDGE_FILES.items():
            (harness.knowledge_dir / file_name).write_text(text, "utf-8")
        catalog_path = harness.knowledge_dir.with_name("catalog.csv")
        catalog_path.write_text(CATALOG_CSV, "utf-8")
        harness.overrides["catalog_source"] = str(catalog_path)
        scripts = {
            "triage": build_triage_response,
            "draft": lambda prompt: {"reply": build_reply(prompt)},
            # The baseline's two calls.
            "Classification": build_triage_response,
            "chat": build_reply,
        }
        for call_name, script in scripts.items():
            harness.models.script_responses(call_name, script)
        add_response_delay(harness.models, get_model_delay)
        add_response_delay(harness.shop, get_shop_delay)
        harness.telegram.has_flood_limits = True
        for server in (harness.telegram, harness.shop, harness.models):
            await stack.enter_async_context(server.serve_on_loopback())
        yield harness


def build_environment(settings):
    environment = {}
    for field_name in settings.model_fields_set - {"admin_ids"}:
        if (value := getattr(settings, field_name)) is not None:
            environment[field_name.upper()] = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
    repository_root = Path(__file__).parents[2]
    return environment | {"TRIAGE_MODEL": TRIAGE_MODEL, "DRAFT_MODEL": DRAFT_MODEL, "PYTHONPATH": str(repository_root)}


@asynccontextmanager
async def run_bot_process(python_arguments, harness):
    """Start Python with `python_arguments`, and yield the process once it polls for updates."""
    initial_poll_count = len(harness.telegram.get_call_params("getUpdates"))
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        *python_arguments,
        env=build_environment(harness.settings),
        cwd=harness.data_dir.parent,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        while len(harness.telegram.get_call_params("getUpdates")) == initial_poll_count:
            assert process.returncode is None, f"{python_arguments} exited with code {process.returncode} at start-up"
            await asyncio.sleep(0.05)
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


async def measure_ticket_latency(harness, template, order_number, start_delay):
    """Send one ticket after `start_delay`, and return the seconds until a reply contains its expected fact."""
    await asyncio.sleep(start_delay)
    customer = harness.create_customer()
    harness.shop.add_order(order_number, customer, status="delivered" if template.intent == "refund" else "shipped")
    expected_fact = template.expected_fact.format(order_number)
    customer.send_text(template.text.format(order_number))
    started_at = time.perf_counter()
    async with asyncio.timeout(60):
        while not any(expected_fact in message.text for message in customer.chat.bot_messages):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    latency = time.perf_counter() - started_at
    reply = customer.chat.bot_messages[-1]
    if template.intent == "refund" and (label := find_button_label(reply, "primary")):  # the baseline has no button
        customer.send_button_press(reply, label)
    return latency


def get_directory_bytes(directory):
    return sum(path.stat().st_size for path in directory.iterdir())


def get_cacheable_prefix(prompt):
    """Return the schema and the text of `prompt` up to its cache breakpoint, which by default is at the end."""
    static_text = next((text for text in STATIC_INSTRUCTIONS if prompt.text.startswith(text)), prompt.text)
    return str(prompt.get("response_format", "")) + static_text


def estimate_token_count(text):
    return len(text.encode()) // BYTES_PER_TOKEN


def estimate_cost_usd(prompts):
    """Price `prompts` as OpenAI bills them: a prefix is written to the cache once, and is read from then on."""
    rates_by_model = load_token_rates(TRIAGE_MODEL, DRAFT_MODEL)
    cached_prefixes, total_cost = set(), 0.0
    for prompt in prompts:
        model_name, prefix = prompt["model"], get_cacheable_prefix(prompt)
        input_tokens = estimate_token_count(str(prompt.get("response_format", "")) + prompt.text)
        call = ModelCall(model_name, "benchmark", input_tokens, output_tokens=OUTPUT_TOKEN_COUNTS[model_name])
        if (prefix_tokens := estimate_token_count(prefix)) >= MIN_CACHED_TOKEN_COUNT:
            if (model_name, prefix) in cached_prefixes:
                call.cached_tokens = prefix_tokens
            else:
                call.cache_write_tokens = prefix_tokens
            cached_prefixes.add((model_name, prefix))
        total_cost += calculate_cost(call, rates_by_model[model_name])
    return total_cost


async def measure_bot(python_arguments, workload, tickets_per_second):
    async with open_fake_servers() as harness:
        async with run_bot_process(python_arguments, harness):
            pass
        initial_disk_bytes = get_directory_bytes(harness.data_dir)
        async with run_bot_process(python_arguments, harness) as process:
            warm_up_tickets = (
                measure_ticket_latency(harness, WARM_UP_TEMPLATE, str(30000 + index), 0)
                for index in range(WARM_UP_TICKET_COUNT)
            )
            await asyncio.gather(*warm_up_tickets)
            harness.models.calls.clear()
            initial_cpu_seconds = read_cpu_seconds(process.pid)
            tickets = (
                measure_ticket_latency(harness, template, str(40000 + index), index / tickets_per_second)
                for index, template in enumerate(workload)
            )
            latencies = sorted(await asyncio.gather(*tickets))
            await asyncio.sleep(3.5)  # drafts for operators finish after the customer has a reply
            cpu_seconds = read_cpu_seconds(process.pid) - initial_cpu_seconds
            peak_megabytes = read_peak_megabytes(process.pid)
        disk_bytes = get_directory_bytes(harness.data_dir) - initial_disk_bytes
        prompts = [call.params for call in harness.models.calls if "messages" in call.params]
        ticket_count = len(workload)
        return {
            "Median wait, s": statistics.median(latencies),
            "Mean wait, s": statistics.fmean(latencies),
            "p95 wait, s": latencies[len(latencies) * 95 // 100],
            "Strong-model calls a ticket": Counter(prompt["model"] for prompt in prompts)[DRAFT_MODEL] / ticket_count,
            "Models, $ for 1,000 tickets": estimate_cost_usd(prompts) * 1000 / ticket_count,
            "CPU a ticket, ms": cpu_seconds * 1000 / ticket_count,
            "Disk a ticket, KB": disk_bytes / 1024 / (ticket_count + WARM_UP_TICKET_COUNT),
            "Peak memory, MB": peak_megabytes,
        }


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, default=200, help="a multiple of 20")
    parser.add_argument("--rate", type=float, default=10, help="new tickets per second")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    options = parser.parse_args()
    workload = [template for template in TICKET_TEMPLATES for _ in range(options.tickets * template.percent // 100)]
    runs = []
    for seed in options.seeds:
        tickets = random.Random(seed).sample(workload, len(workload))
        runs.append(
            [
                await measure_bot(arguments, tickets, options.rate)
                for arguments in (BASELINE_ARGUMENTS, DESKHAND_ARGUMENTS)
            ]
        )
    print_header("Measure, median of the seeds", "Plain build", "Deskhand", "Ratio, lowest to highest")
    for metric in runs[0][0]:
        medians = (statistics.median(run[metric] for run in bot_runs) for bot_runs in zip(*runs, strict=True))
        ratios = [deskhand[metric] / baseline[metric] for baseline, deskhand in runs]
        print_row(metric, *(f"{median:.{2 if median < 10 else 0}f}" for median in medians), format_range(ratios, ".2f"))


if __name__ == "__main__":
    asyncio.run(main())
