"""Compares what the soak's conversations expect with what the fake Telegram and shop received."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

NOTIFICATION_PREFIX = "🔔"
VIOLATION_FIELDS = (
    "stall_count",
    "lost_count",
    "out_of_order_count",
    "double_payment_count",
    "wrong_payment_count",
    "interruption_count",
    "extra_notification_count",
    "logged_exception_count",
)


@dataclass
class SoakResult:
    event_count: int = 0
    kill_count: int = 0
    suspension_count: int = 0
    payment_count: int = 0
    item_refund_count: int = 0
    hand_back_count: int = 0
    notification_count: int = 0
    duplicate_message_count: int = 0  # allowed: a send that a fault left unrecorded is repeated
    stall_count: int = 0  # conversations in which a wait timed out
    lost_count: int = 0  # expected messages and payments that are missing
    out_of_order_count: int = 0
    double_payment_count: int = 0
    wrong_payment_count: int = 0  # for another amount or other items than the customer confirmed
    interruption_count: int = 0  # the bot's answers to messages that were sent while an operator held the ticket
    extra_notification_count: int = 0  # for no change, or repeated with no fault in between
    logged_exception_count: int = 0

    @property
    def violations(self):
        return {name: count for name in VIOLATION_FIELDS if (count := getattr(self, name))}

    def format_row(self, store_name):
        """Return a row of the table in docs/performance.md."""
        counts = [count for name, count in vars(self).items() if name not in VIOLATION_FIELDS]
        return f"| {store_name} | {' | '.join(f'{count:,}' for count in counts)} | {self.violations or 0} |"


class SoakAudit:
    def __init__(self, harness):
        self.result = SoakResult()
        self.customers = []
        self.expected_refunds = {}  # order number -> (amount, the `items` of the request)
        self.expected_notifications = {}  # chat -> the text that identifies each notification
        self.forbidden_texts = []  # pairs of a chat and a text that the bot must not send there
        self._harness = harness
        self._expected_texts = []  # pairs of a chat and the texts that must appear in it, in order
        self._fault_indexes = defaultdict(list)  # chat -> its number of bot messages at each fault

    def expect_texts(self, chat, *texts):
        """Register the `texts` that must appear in `chat`, and return their list, which the caller may extend."""
        expected_texts = list(texts)
        self._expected_texts.append((chat, expected_texts))
        return expected_texts

    def record_fault(self):
        """Allow each subscriber's chat one repeat of the message that may be in flight now."""
        for chat in self.expected_notifications:
            self._fault_indexes[chat].append(len(chat.bot_messages))

    def complete_result(self):
        self._audit_texts()
        self._audit_payments()
        self._audit_notifications()
        self._count_duplicates()
        return self.result

    def _audit_texts(self):
        chats = {chat for chat, _ in self._expected_texts}
        transcripts = {chat: "\n".join(message.text for message in chat.bot_messages) for chat in chats}
        for chat, expected_texts in self._expected_texts:
            offsets = [transcripts[chat].find(text) for text in expected_texts]
            self.result.lost_count += offsets.count(-1)
            offset_pairs = pairwise(offset for offset in offsets if offset >= 0)
            self.result.out_of_order_count += sum(offset > next_offset for offset, next_offset in offset_pairs)
        self.result.interruption_count = sum(text in transcripts[chat] for chat, text in self.forbidden_texts)

    def _audit_payments(self):
        shop = self._harness.shop
        # Idempotency keys are counted, not writes: the fake shop rejects a second full refund, and a real one may not.
        distinct_refunds = {(params["number"], params["key"]) for params in shop.get_call_params("refund")}
        self.result.double_payment_count = len(distinct_refunds) - len({number for number, _ in distinct_refunds})
        self.result.payment_count = len(shop.writes)
        self.result.item_refund_count = sum(bool(write.items) for write in shop.writes)
        self.result.lost_count += len(self.expected_refunds.keys() - {write.number for write in shop.writes})
        self.result.wrong_payment_count = sum(
            (write.amount, write.items) != self.expected_refunds.get(write.number) for write in shop.writes
        )

    def _audit_notifications(self):
        for customer in self.customers:
            indexes_by_text = defaultdict(list)
            for index, message in enumerate(customer.chat.bot_messages):
                if message.text.startswith(NOTIFICATION_PREFIX):
                    indexes_by_text[message.text].append(index)
            expected_texts = set(self.expected_notifications.get(customer.chat, ()))
            for text, indexes in indexes_by_text.items():
                matched_texts = {expected_text for expected_text in expected_texts if expected_text in text}
                expected_texts -= matched_texts
                # At a fault, the first copy has either just arrived or is still on its way.
                fault_count = sum(indexes[0] <= index <= indexes[-1] for index in self._fault_indexes[customer.chat])
                allowed_count = 1 + fault_count if matched_texts else 0
                self.result.notification_count += len(matched_texts)
                self.result.extra_notification_count += max(len(indexes) - allowed_count, 0)
            self.result.lost_count += len(expected_texts)

    def _count_duplicates(self):
        message_counts = Counter(
            (customer.id, message.text) for customer in self.customers for message in customer.chat.bot_messages
        )
        for message in self._harness.desk.bot_messages:
            relayed_texts = re.findall(r"(?m)^question-\d+-\d$", message.text) if not message.buttons else []
            message_counts.update(relayed_texts or re.findall(r"ticket \d+", message.text)[:1])
        self.result.duplicate_message_count = message_counts.total() - len(message_counts)
