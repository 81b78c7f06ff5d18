"""Builds sample documents, and lists what was read from them."""

import io

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

SCANNED_PAGE = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x7f EI Q"


def get_sections(knowledge_base):
    return [(passage.title, passage.text) for passage in knowledge_base.all_passages]


def build_pdf(*pages, password=None):
    """Return a PDF file. Each of `pages` is a list of (font size, text) lines or a raw content stream."""
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = DictionaryObject(
        {NameObject("/F"): DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})}
    )
    for lines in pages:
        page, content = writer.add_blank_page(595, 842), DecodedStreamObject()
        if not isinstance(lines, str):
            lines = "".join(
                f"BT /F {size} Tf 50 {800 - 30 * index} Td ({text}) Tj ET\n" for index, (size, text) in enumerate(lines)
            )
        content.set_data(lines.encode())
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "the owner's", algorithm="AES-128")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()
