"""Word files, as they read with their tracked changes accepted."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from markitdown import ArchiveLimits, DocumentConverterResult, ResourceLimitExceeded, StreamInfo
from markitdown.converters import DocxConverter

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats.converted import MAX_FILE_MIB, MAX_MARKUP_MIB, html, read_converted
from bridging_plugin.formats.source import Source

# An honest text that repeats itself packs very well, so only sizes count.
LIMITS = ArchiveLimits(
    max_member_bytes=MAX_MARKUP_MIB << 20,
    max_total_bytes=MAX_FILE_MIB << 20,
    ratio_grace_bytes=MAX_MARKUP_MIB << 20,
)
STYLES = "p[style-name='Title'] => h1.title:fresh"


class _ToHtml(DocxConverter):
    """It stops at the HTML that it would hand to the HTML converter."""

    def __init__(self) -> None:
        self._html_converter = self

    def convert_string(self, html_content: str, **_: object) -> DocumentConverterResult:
        return DocumentConverterResult(html_content)


def read(source: Source, name: str) -> Iterator[Document]:
    def convert(data: bytes) -> str:
        if Path(source.name).name.startswith("~$"):
            raise InputError("this is Word's lock on a file that is open, and no document")
        root = html.parse(_as_html(data))
        if titles := root.xpath("//h1[@class='title']"):
            for heading in set(root.iter(*html.HEADINGS[:-1])).difference(titles):
                heading.tag = f"h{int(heading.tag[1]) + 1}"
        return html.to_markdown(root, name)

    return read_converted(source, "docx", convert)


def _as_html(data: bytes) -> str:
    options = {"archive_limits": LIMITS, "style_map": STYLES}
    try:
        return str(_ToHtml().convert(BytesIO(data), StreamInfo(), **options).markdown)
    except ResourceLimitExceeded:
        raise InputError(
            f"it unpacks to more than the limit of {MAX_MARKUP_MIB} MiB a part, {MAX_FILE_MIB} MiB "
            f"in all or {LIMITS.max_entries:,} parts; split it"
        ) from None
    except Exception as error:  # The readers of zip, XML and Word's parts each have their own.
        cause = "this is a damaged Word file, or none at all; open it and save it again as .docx"
        raise InputError(cause) from error
