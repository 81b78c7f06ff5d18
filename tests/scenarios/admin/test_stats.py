"""`/stats`, the weekly digest and `/export`."""

import csv
import io
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from bot.services import reports
from bot.views import export
from tests.benchmarks.history import populate_history
from tests.scenarios.setup_steps import confirm_offer

KNOWLEDGE_FILES = {"faq.csv": "question,answer\nDo you sell batteries?,We sell AA ones.\n"}


def parse_csv_rows(message, delimiter=","):
    text = message.file.data.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter))


async def test_stats_does_not_count_small_talk_as_ticket(database_url, create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    anna = harness.create_customer()
    for text in ("Hello", "Do you sell batteries?", "Thanks!"):
        await harness.send_and_wait(anna, text)
    await harness.send_and_wait(harness.admin.in_private_chat, "hello")
    await harness.send_and_wait(harness.create_customer("Boris"), "Thanks!")
    *_, report = await harness.send_and_wait(harness.admin.in_private_chat, "/stats day")
    assert "no feedback: 1 (100%)" in report.text


async def test_stats_and_export_with_mixed_tickets_report_each_outcome_separately(database_url, create_harness):
    harness = await create_harness(knowledge_files=KNOWLEDGE_FILES, database_url=database_url)
    anna, boris, vera, gleb, dina = map(harness.create_customer, ["Anna", "Boris", "Vera", "Gleb", "Dina"])
    [answer] = await harness.send_and_wait(anna, "Do you sell batteries?")
    anna.send_button_press(answer, data=answer.buttons[0]["callback_data"])
    await harness.send_and_wait(boris, "Do you sell batteries?")
    harness.models.script_responses("draft", needs_human=True, reply="")
    await harness.send_and_wait(vera, "Do you offer gift wrapping?")
    await harness.send_and_wait(gleb, "hi, is gift wrap available gleb@example.com")
    harness.shop.add_order("41000", dina)
    [offer] = await harness.send_and_wait(dina, "Refund order 41000")
    card = await confirm_offer(harness, dina, offer)
    harness.operator.send_button_press(card, "4,990")
    await harness.wait_until_idle()
    dina.send_button_press(await harness.wait_for_message(dina, lambda message: len(message.buttons) == 5), "4")
    await harness.wait_until_idle()

    chart, report = await harness.send_and_wait(harness.admin.in_private_chat, "/stats day")
    assert chart.kind == "photo"
    assert chart.file.data.startswith(b"\x89PNG")
    for expected_text in (
        "5 tickets",
        "confirmed: 1 (20%)",
        "no feedback: 1 (20%)",
        "operators: 3 (60%)",
        "Question: 4 (80%)",
        "Refund: 1",
        "Bot: median",
        "Operators: median",
        "No reply from an operator: 2",
        "4.0 of 5, from 1 rating",
        "Issued: 1 (RUB",
        "4,990",
        "gpt-5.6-luna: $0.00",
        "Per ticket: $0.00",
        "2 × Is gift wrap available",
    ):
        assert expected_text in report.text
    assert "example.com" not in report.text
    [export_message] = await harness.send_and_wait(harness.admin.in_private_chat, "/export")
    rows = parse_csv_rows(export_message)
    assert [(row["customer"], row["outcome"], row["hand_off_reason"], row["rating"]) for row in rows] == [
        ("Anna", "confirmed", "", ""),
        ("Boris", "silent", "", ""),
        ("Vera", "escalated", "no_evidence", ""),
        ("Gleb", "escalated", "no_evidence", ""),
        ("Dina", "escalated", "approval", "4"),
    ]


async def test_stats_and_export_with_empty_period_report_no_tickets(harness):
    [report] = await harness.send_and_wait(harness.admin.in_private_chat, "/stats")
    assert report.text.endswith("0 tickets")
    assert "no tickets" in (await harness.send_and_wait(harness.admin.in_private_chat, "/export"))[0].text


async def test_stats_and_export_with_invalid_period_show_usage(harness):
    for command in ("/stats year", "/stats 0", "/export 99999", "/export ²"):
        assert "day, week, month" in (await harness.send_and_wait(harness.admin.in_private_chat, command))[0].text


async def test_admin_commands_from_operator_are_rejected(harness):
    for command in ("/stats", "/export", "/rules", "/mode"):
        assert "Only admins" in (await harness.send_and_wait(harness.operator, command))[0].text


async def test_stats_and_digest_with_time_zone_use_local_days(create_harness, monkeypatch):
    time_zone = ZoneInfo("Asia/Vladivostok")
    clock = SimpleNamespace(time=datetime(2020, 3, 9, 8, 59, tzinfo=time_zone).timestamp)  # a Monday
    monkeypatch.setattr(reports, "time", clock)
    harness = await create_harness(has_models=False, time_zone=time_zone, desk_language="ru")
    await reports.send_weekly_digest(harness.dependencies)
    # One ticket a day, at 07:59.
    await populate_history(harness.dependencies.database, 20, days=20, now=clock.time())
    admin = harness.admin.in_private_chat
    _, daily_report = await harness.send_and_wait(admin, "/stats день")
    assert daily_report.text.startswith("9 марта: 1 обращение")

    clock.time = datetime(2020, 3, 9, 9, 0, tzinfo=time_zone).timestamp
    await reports.send_weekly_digest(harness.dependencies)
    await harness.restart_bot()
    await reports.send_weekly_digest(harness.dependencies)
    await harness.wait_until_idle()
    [digest] = [message for message in admin.chat.bot_messages if "Итоги недели" in message.text]
    assert "2 марта – 8 марта: 7 обращений" in digest.text
    admin.send_button_press(daily_report, "30")
    await harness.wait_for_message(admin, "20 обращений")


@pytest.mark.parametrize(("language", "delimiter"), [("en", ","), ("ru", ";")])
async def test_export_with_formula_in_customer_text_escapes_it(create_harness, monkeypatch, language, delimiter):
    monkeypatch.setattr(export, "MAX_ROWS_PER_FILE", 1)
    harness = await create_harness(has_models=False, desk_language=language)
    await harness.send_and_wait(harness.create_customer("@SUM(1)"), '=HYPERLINK("http://x.example")')
    await harness.send_and_wait(harness.create_customer("Вера"), 'Где "заказ";\nответьте')
    export_messages = await harness.send_and_wait(harness.admin.in_private_chat, "/export week")
    [formula_row], [plain_row] = (parse_csv_rows(message, delimiter) for message in export_messages)
    assert formula_row["customer"] == "'@SUM(1)"
    assert formula_row["first_message"] == '\'=HYPERLINK("http://x.example")'
    assert plain_row["customer"] == "Вера"
    assert plain_row["first_message"] == 'Где "заказ";\nответьте'
