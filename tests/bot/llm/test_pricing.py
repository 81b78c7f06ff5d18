import pytest

from bot.llm.pricing import calculate_cost, load_token_rates
from graph.trace import ModelCall


def test_price_lookup_runs_no_module_from_working_directory(tmp_path, monkeypatch):
    for module_name in ("bot", "genai_prices"):
        (tmp_path / f"{module_name}.py").write_text("open('executed', 'w').close()")
    monkeypatch.chdir(tmp_path)
    assert load_token_rates("gpt-4o-mini")["gpt-4o-mini"]
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize(("field_name", "expected_factor"), [("cached_tokens", 0.1), ("cache_write_tokens", 1.25)])
def test_cached_input_costs_its_listed_multiple_of_input_price(field_name, expected_factor):
    rates = load_token_rates("gpt-5.6-luna")["gpt-5.6-luna"]
    cost = calculate_cost(ModelCall("gpt-5.6-luna", "triage", 2000, **{field_name: 2000}), rates)
    assert cost / calculate_cost(ModelCall("gpt-5.6-luna", "triage", 2000), rates) == pytest.approx(expected_factor)
