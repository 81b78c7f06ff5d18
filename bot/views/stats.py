"""Renders a period's statistics as a text and a chart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from bot.core.i18n import Translator
from bot.core.outgoing import FileUpload
from bot.telegram.formatting import FormattedText, format_bold, join_lines, join_paragraphs, truncate_text
from bot.views.chart import render_bar_chart
from bot.views.product import format_mention
from graph.domain.intent import Intent
from graph.offline.clustering import cluster_questions
from storage.repositories.statistics import TICKET_OUTCOMES, PeriodStatistics, TicketOutcome

MAX_LISTED_QUESTIONS = 5
MAX_LISTED_PRODUCTS = 5


def format_date_range(translator: Translator, first_day: date, last_day: date, today: date) -> str:
    """Format both days, or one if they are equal. They include the year unless `first_day` is in the current year."""
    reference_day = today if first_day.year == today.year else date.min
    return " – ".join(dict.fromkeys(translator.format_day(day, reference_day) for day in (first_day, last_day)))


def render_statistics(
    translator: Translator, title: str, statistics: PeriodStatistics
) -> tuple[FormattedText, FileUpload | None]:
    """Return the text of the report, and its chart unless there are no tickets. This call blocks."""
    ticket_count = statistics.ticket_counts.total()
    intent_counts, outcome_counts = Counter[Intent](), Counter[TicketOutcome]()
    for (intent, outcome), count in statistics.ticket_counts.items():
        intent_counts[intent] += count
        outcome_counts[outcome] += count
    intent_labels = {
        intent: translator(f"common.intent.{intent}").capitalize() for intent, _ in intent_counts.most_common()
    }
    outcome_labels = {outcome: translator(f"stats.ending.{outcome}") for outcome in TICKET_OUTCOMES}
    top_questions = cluster_questions(statistics.unanswered_questions)[:MAX_LISTED_QUESTIONS]

    def format_share(label: str, count: int) -> str:
        return f"{label}: {translator.format_number(count)} ({count / ticket_count:.0%})"

    def render_section(name: str, *lines: str | None) -> FormattedText | None:
        return join_lines(format_bold(translator(f"stats.{name}")), *lines) if any(lines) else None

    total_text = translator("stats.tickets", count=ticket_count, shown=translator.format_number(ticket_count))
    body = join_paragraphs(
        join_lines(
            format_bold(f"{title}: {total_text}"),
            *(
                format_share(label, outcome_counts[outcome])
                for outcome, label in outcome_labels.items()
                if ticket_count
            ),
        ),
        render_section(
            "intents", *(format_share(label, intent_counts[intent]) for intent, label in intent_labels.items())
        ),
        render_section("waiting", *_format_response_times(translator, statistics)),
        render_section("ratings", _format_ratings(translator, statistics.rating_counts)),
        render_section("refunds", *_format_refunds(translator, statistics)),
        render_section("cost", *_format_model_costs(translator, statistics)),
        render_section("products", *_format_products(translator, statistics, is_offered=True)),
        render_section("missing_products", *_format_products(translator, statistics, is_offered=False)),
        render_section(
            "unanswered", *(f"{count} × {truncate_text(question, 100)}" for question, count in top_questions)
        ),
    )
    if not ticket_count:
        return body, None
    bars = {
        label: [statistics.ticket_counts[intent, outcome] for outcome in TICKET_OUTCOMES]
        for intent, label in intent_labels.items()
    }
    image = render_bar_chart(title, list(outcome_labels.values()), bars)
    return body, FileUpload(file_name="stats.png", data=image, is_photo=True)


def _format_products(translator: Translator, statistics: PeriodStatistics, *, is_offered: bool) -> list[str]:
    """Return the most requested products among those that were offered, or among those that were not."""
    counts = [
        entry for entry in statistics.product_counts.most_common() if (entry[0].outcome == "offered") == is_offered
    ]
    return [f"{count} × {format_mention(translator, mention)}" for mention, count in counts[:MAX_LISTED_PRODUCTS]]


def _format_response_times(translator: Translator, statistics: PeriodStatistics) -> list[str | None]:
    never_answered_count = statistics.never_answered_count
    return [
        _format_percentiles(translator, "stats.waits.bot", statistics.bot_latencies),
        _format_percentiles(translator, "stats.waits.people", statistics.operator_latencies),
        translator("stats.never_answered", count=never_answered_count) if never_answered_count else None,
    ]


def _format_percentiles(translator: Translator, locale_key: str, sorted_latencies: Sequence[float]) -> str | None:
    if not sorted_latencies:
        return None
    median, percentile_90 = (
        translator.format_latency(sorted_latencies[int(len(sorted_latencies) * quantile)]) for quantile in (0.5, 0.9)
    )
    return translator(locale_key, median=median, most=percentile_90)


def _format_ratings(translator: Translator, rating_counts: dict[int, int]) -> str | None:
    if not (total_count := sum(rating_counts.values())):
        return None
    mean = sum(rating * count for rating, count in rating_counts.items()) / total_count
    return translator("stats.rated", mean=translator.format_number(mean, "0.0"), count=total_count)


def _format_refunds(translator: Translator, statistics: PeriodStatistics) -> list[str]:
    lines = []
    if statistics.refunds:
        totals_by_currency = defaultdict[str | None, Decimal](Decimal)
        for amount, currency in statistics.refunds:
            if amount is not None:
                totals_by_currency[currency] += amount
        totals = " + ".join(translator.format_money(total, currency) for currency, total in totals_by_currency.items())
        lines.append(translator("stats.refunded", count=len(statistics.refunds)) + (f" ({totals})" if totals else ""))
    if statistics.declined_refund_count:
        lines.append(translator("stats.declined", count=statistics.declined_refund_count))
    return lines


def _format_model_costs(translator: Translator, statistics: PeriodStatistics) -> list[str]:
    lines = [
        translator(
            "stats.model",
            model=model_name,
            cost=translator.format_dollars(cost_usd),
            count=call_count,
            shown=translator.format_number(call_count),
        )
        for model_name, call_count, cost_usd in statistics.model_spend
    ]
    if lines and (ticket_count := statistics.ticket_counts.total()):
        total_cost_usd = sum(cost_usd for _, _, cost_usd in statistics.model_spend)
        lines.append(translator("stats.per_ticket", cost=translator.format_dollars(total_cost_usd / ticket_count)))
    return lines
