"""HTML, Word and PDF files. Each is converted to Markdown, which becomes the document's text.

The modules here need the extra `documents`, which `registry.load` checks before it imports one.
"""

import os
from collections.abc import Callable, Iterator

from bridging_plugin.core.document import Document
from bridging_plugin.errors import InputError
from bridging_plugin.formats import markdown
from bridging_plugin.formats.source import Source, errors_at, other_kind

# markitdown imports ONNX Runtime, which otherwise reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

MAX_FILE_MIB = 128
MAX_MARKUP_MIB = 32
"""For an HTML file, and for each part of a Word file once it is unpacked."""


def read_converted(
    source: Source, format: str, convert: Callable[[bytes], str], max_mib: int = MAX_FILE_MIB
) -> Iterator[Document]:
    with errors_at(source.name, source.on_error):
        data = source.binary.read((max_mib << 20) + 1)
        if not data:
            raise InputError("the file is empty")
        if cause := other_kind(data[:8].decode(errors="surrogateescape"), format):
            raise InputError(cause)
        if len(data) > max_mib << 20:
            raise InputError(f"the file is larger than the limit of {max_mib} MiB; split it")
        if not (text := convert(data)):
            raise InputError("there is no text in this file")
        yield markdown.parse(source.record(1, [text, "\n"]))
