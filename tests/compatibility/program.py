"""Reaches the command line as an installation does, through the script that pyproject.toml declares."""

import io
import pkgutil
import shlex
import signal
import sys
import tomllib
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import typer

import verifier


class Run(NamedTuple):
    status: int
    output: str
    notes: str


def run(command):
    project = tomllib.loads((Path(verifier.__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    main = pkgutil.resolve_name(project["scripts"]["verifier"])
    streams = [io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2)]
    status, handler = 0, signal.getsignal(signal.SIGTERM)
    arguments = mock.patch.object(sys, "argv", ["verifier", *shlex.split(command)])
    with arguments, redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        finally:
            signal.signal(signal.SIGTERM, handler)
    return Run(status, *(stream.buffer.getvalue().decode("utf-8") for stream in streams))


def commands():
    """Click's command for each name, and the program itself under "verifier"."""
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as called:
        run("")
    group = typer.main.get_command(called.call_args.args[0])
    return {"verifier": group, **group.commands}
