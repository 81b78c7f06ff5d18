import json

import pytest
from typer.testing import CliRunner

from bot.cli.main import cli


@pytest.fixture(autouse=True)
def _catalog_file(tmp_path, monkeypatch):
    (tmp_path / "prices.csv").write_text("name,sku,color,price,currency\nHarbor umbrella,HB-1,black,670,RUB\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CATALOG_SOURCE", "prices.csv")


def test_product_json_has_variants_and_null_for_unknown_stock():
    [product] = json.loads(CliRunner().invoke(cli, ["product", "umbrellas", "--json"]).stdout)
    variant = {"sku": "HB-1", "options": {"color": "black"}, "price": "670", "available": None, "stock": None}
    assert product["variants"] == [variant]


def test_product_without_match_exits_with_1():
    result = CliRunner().invoke(cli, ["product", "tent"])
    assert result.exit_code == 1
    assert "no product matches" in result.stderr
