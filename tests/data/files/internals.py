"""All that this folder's tests take from inside riskcut, so that a move is mended here."""

from riskcut.data.files import delimited, source
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import NO_WORDS
from riskcut.data.files.writing import write_summary, write_table
from riskcut.data.text import Known
from riskcut.options.reading import ReadingOptions

__all__ = ["Known", "Outputs", "open_source", "set_block_bytes", "write_summary", "write_table"]


def open_source(path, words=NO_WORDS, **options):
    """For what `rc.read` does not offer: batches, verbatim cells, and a second pass."""
    return source.open_source(path, ReadingOptions.parse(options), words)


def set_block_bytes(monkeypatch, size):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
