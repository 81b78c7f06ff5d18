"""Looks up token prices and calculates the cost of a model call."""

import json
import subprocess
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # this file also runs as a subprocess, which must import nothing from this project
    from bot.settings import Settings
    from graph.trace import ModelCall

# US dollars per token: uncached input, cache read, cache write and output.
TokenRates = tuple[float, float, float, float]

SAMPLE_TOKEN_COUNT = 1000  # small enough to stay in the lowest price tier
AUDIO_COST_PER_SECOND = 0.27 / 3600


def load_model_rates(settings: "Settings") -> dict[str, TokenRates]:
    """Return the rates by model name. An unlisted model is priced as its setting's default, so the budget applies."""
    default_names: dict[str, str] = {
        getattr(settings, setting_name): type(settings).model_fields[setting_name].default
        for setting_name in ("embedding_model", "triage_model", "draft_model")
    }
    listed_rates = load_token_rates(*default_names, *default_names.values())
    return {
        model_name: rates
        for model_name, default_name in default_names.items()
        if (rates := listed_rates[model_name] or listed_rates[default_name])
    }


@cache
def load_token_rates(*model_names: str) -> dict[str, TokenRates | None]:
    """Return the rates of each of `model_names`, or None for an unlisted model. This call blocks.

    The price list takes 80 MB to load, so a subprocess reads it and releases that memory on exit.
    """
    # The file is run by path, and -P keeps both its directory and the working directory off `sys.path`.
    output = subprocess.run([sys.executable, "-P", __file__, *model_names], capture_output=True, check=True).stdout
    return dict(zip(model_names, json.loads(output), strict=True))


def calculate_cost(call: "ModelCall", rates: TokenRates) -> float:
    """Return the cost of `call` at `rates`, in US dollars."""
    uncached_tokens = max(call.input_tokens - call.cached_tokens - call.cache_write_tokens, 0)
    token_counts = uncached_tokens, call.cached_tokens, call.cache_write_tokens, call.output_tokens
    token_cost = sum(token_count * rate for token_count, rate in zip(token_counts, rates, strict=True))
    return token_cost + call.audio_seconds * AUDIO_COST_PER_SECOND


def _look_up_rates(model_name: str) -> list[float] | None:
    """Return the `TokenRates` of `model_name` as a list. Only the subprocess calls this."""
    from genai_prices import Usage, calc_price

    usages = (
        Usage(input_tokens=SAMPLE_TOKEN_COUNT),
        Usage(input_tokens=SAMPLE_TOKEN_COUNT, cache_read_tokens=SAMPLE_TOKEN_COUNT),
        Usage(input_tokens=SAMPLE_TOKEN_COUNT, cache_write_tokens=SAMPLE_TOKEN_COUNT),
        Usage(output_tokens=SAMPLE_TOKEN_COUNT),
    )
    base_name = model_name.rpartition("/")[2]  # without a provider prefix such as `openai/`
    provider_id = "openai" if base_name.startswith("text-embedding-") else None  # these are not found by name alone
    try:
        prices = [calc_price(usage, base_name, provider_id=provider_id).total_price for usage in usages]
        return [float(price) / SAMPLE_TOKEN_COUNT for price in prices]
    except LookupError:
        return None


if __name__ == "__main__":
    print(json.dumps([_look_up_rates(model_name) for model_name in sys.argv[1:]]))
