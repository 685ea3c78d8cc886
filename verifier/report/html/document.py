"""A template filled in and written as one file that loads nothing else."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from verifier.report.layout import percent
from verifier.tables.output import whole_file
from verifier.tables.text import count, printable
from verifier.version import __version__

_SCRIPTS = ("page.js", "cases.js", "lists.js")
_LONG_WORD = re.compile(r"\S{15}")
_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
# Right-to-left words with the numbers among them. Left among other text, they swap places with the numbers near them.
_RIGHT_TO_LEFT = re.compile(
    f"((?:[0-9][0-9./_-]{{0,40}})?[{_LETTERS}](?:[{_LETTERS}0-9 ./_\u200c\u200d-]*[{_LETTERS}0-9])?)"
)


def write_document(path: Path, template: str, **values: object) -> None:
    """A template imports parts.html `with context`, so that its sections can add themselves to the contents."""
    page = _environment().get_template(template).render(values, contents=[], version=__version__)
    with whole_file(path) as stream:
        stream.write(page)


@cache
def _environment() -> Environment:
    loader = PackageLoader("verifier.report.html")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters.update(percent=percent, count=count, number="{:,}".format, plain=_plain)
    environment.tests.update(long_worded=_LONG_WORD.search)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    # A browser turns CRLF into LF before it takes the hashes, and a checkout may have either.
    style, *scripts = (
        loader.get_source(environment, name)[0].replace("\r\n", "\n") for name in ("style.css", *_SCRIPTS)
    )
    script = "\n".join(scripts)
    # Should some text ever slip past the escaping, the browser still runs only this script and fetches nothing.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:"
    environment.globals.update(
        style=Markup(style), script=Markup(script), policy=policy, right_to_left=_RIGHT_TO_LEFT.pattern
    )
    return environment


def _shown(value: object) -> object:
    """Control characters are spelled out and right-to-left words set apart, so users' text cannot reorder a line."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    pieces = _RIGHT_TO_LEFT.split(printable(value))
    return Markup().join(Markup("<bdi>%s</bdi>") % piece if at % 2 else piece for at, piece in enumerate(pieces))


def _plain(text: str) -> Markup:
    """For an attribute, a title or a drawing, which can hold no element."""
    return escape(printable(text))


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
