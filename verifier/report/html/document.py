"""A template filled in and written as one file that loads nothing else."""

import base64
import hashlib
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from verifier.report.layout import percent
from verifier.tables.output import whole_file
from verifier.tables.text import count, printable
from verifier.version import __version__


def write_document(path: Path, template: str, **values: object) -> None:
    loader = PackageLoader("verifier.report.html")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters.update(percent=percent, count=count, number="{:,}".format)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    # A browser turns CRLF into LF before it takes the hashes, and a checkout may have either.
    style, script = (
        loader.get_source(environment, name)[0].replace("\r\n", "\n") for name in ("style.css", "lists.js")
    )
    # Should some text ever slip past the escaping, the browser still runs only this script and fetches nothing.
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:"
    page = environment.get_template(template).render(
        values, style=Markup(style), script=Markup(script), policy=policy, version=__version__
    )
    with whole_file(path) as stream:
        stream.write(page)


def _shown(value: object) -> object:
    """Control characters are spelled out, so that users' text cannot reorder a line."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
