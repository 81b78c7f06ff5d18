"""Reads approved answers from a CSV file or a spreadsheet."""

import re
from pathlib import Path

from graph.domain.passage import Passage
from graph.errors import SetupError
from storage.file_readers import Row, read_sheets

MAX_ENTRY_LENGTH = 10_000  # characters of a question and its answer together
_ERROR_VALUE_PATTERN = re.compile(r"#(?:N/A|Н/Д|[A-ZА-Я/0]+[!?])")  # as a spreadsheet saves it in CSV
_QUESTION_HEADER_PATTERN = re.compile(r"(?:customer |текст )?(?:questions?|вопрос[ыа]?|q)(?: клиента| покупателя)?:?")
_ANSWER_HEADER_PATTERN = re.compile(
    r"(?:approved |текст )?(?:answers?|ответ[ыа]?|reply|response|a)(?: бота| оператора| поддержки| магазина)?:?"
)


def read_faq(path: Path, source: str) -> tuple[list[Passage], str | None]:
    """Return the approved answers in the table at `path`, and a warning if rows or sheets were skipped.

    Only the question and answer columns are read, so an order export left in KNOWLEDGE_DIR never reaches a prompt.
    """
    passages = []
    skip_reasons = []
    for sheet_name, rows in read_sheets(path):  # `sheet_name` is empty for a CSV file
        header: Row = []
        column_indexes = None
        has_content = False
        for row_number, row in enumerate(rows, 1):
            has_content |= any(row)
            if header_indexes := _find_column_indexes(row):
                header, column_indexes = row, header_indexes
            elif column_indexes and any(row):
                question, answer = (row[index] if index < len(row) else "" for index in column_indexes)
                has_extra_cells = not sheet_name and any(row[len(header) :])
                if row_error := _get_row_error(question, answer, has_extra_cells=has_extra_cells):
                    skip_reasons.append(f"{sheet_name} row {row_number} {row_error}".strip())
                else:
                    title, text = " ".join(question.split()), "\n".join(answer.splitlines())
                    passages.append(Passage(source, title, text, is_approved=True))
        if has_content and not column_indexes:
            subject = f"sheet {sheet_name}" if sheet_name else "it"
            skip_reasons.append(f"{subject} has no `question` and `answer` columns; name them so in a header row")
    if not skip_reasons:
        return passages, None
    remainder = f" (and {len(skip_reasons) - 1} more left out)" if len(skip_reasons) > 1 else ""
    warning = f"{path}: {skip_reasons[0]}{remainder}."
    if not passages:
        raise SetupError(warning)
    return passages, warning


def _find_column_indexes(row: Row) -> tuple[int, int] | None:
    """Return the indexes of the question and answer columns if `row` is a header row."""
    names = [" ".join(cell.lower().replace("_", " ").split()) if len(cell) < 40 else "" for cell in row]
    question_index, answer_index = (
        next((index for index, name in enumerate(names) if pattern.fullmatch(name)), None)
        for pattern in (_QUESTION_HEADER_PATTERN, _ANSWER_HEADER_PATTERN)
    )
    return None if question_index is None or answer_index is None else (question_index, answer_index)


def _get_row_error(question: str, answer: str, *, has_extra_cells: bool) -> str | None:
    """Return why the row must be skipped and how to fix it, or None if it is valid."""
    if has_extra_cells:  # an unquoted comma truncates the answer, which may reverse its meaning
        return "has more cells than the header; put its text in quotes"
    if not question or not answer:
        return f"has no {'answer' if question else 'question'}; fill it in or delete it"
    if error_value := next(filter(_ERROR_VALUE_PATTERN.fullmatch, (question, answer)), None):
        return f"has the formula error {error_value}; correct the formula"
    if len(question) + len(answer) > MAX_ENTRY_LENGTH:
        return f"is over {MAX_ENTRY_LENGTH:,} characters; move it to a document"
    return None
