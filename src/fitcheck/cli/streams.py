"""Writing to streams whose encoding lacks some of the report's characters."""

import codecs
import io
import sys

_HANDLER = "fitcheck"
# One character for one, so that tables stay aligned.
_STAND_INS = dict(zip("²★⚑Δ·•→×✓✗─│┌┐└┘├┤┬┴┼", "2*!d.*>x+x-|+++++++++", strict=True))


def use_stand_ins() -> None:
    codecs.register_error(_HANDLER, _stand_ins)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=_HANDLER)


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(each, ascii(each)[1:-1]) for each in lacking), error.end


def encodable(text: str) -> str:
    """typer would take an ASCII stream for a mistake, and write its help there in UTF-8."""
    return text.encode(sys.stdout.encoding, _HANDLER).decode(sys.stdout.encoding)
