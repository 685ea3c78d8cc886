"""Runs a command line in this process."""

import csv
import io
import json
import re
import shlex

from typer.testing import CliRunner

from verifier.cli import app


def run(command, status=0):
    done = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def overriding(command, options):
    """The command with more options, each in place of any earlier value of its own."""
    for flag in re.findall(r"--(?:label|budget)\b(?!-)", options):
        command = re.sub(rf" {flag} \S+", "", command)
    return f"{command} {options}"


def words(command):
    """Standard output without its line breaks and padding."""
    return " ".join(run(command).stdout.split())


def document(command):
    return json.loads(run(f"{command} --format json").stdout)


def records(command):
    return list(csv.DictReader(io.StringIO(run(f"{command} --format csv").stdout)))


def refusal(command):
    done = run(command, 2)
    assert done.stdout == ""
    return done.stderr
