"""The running command, for a reader of its report to run again."""

from pathlib import Path
from typing import Any, get_args

from verifier.cli.options import OUTPUT


def repeatable_command(context: Any) -> list[str]:
    """With the files' bare names, and without the options that only say where the work or the output goes."""
    words, types = ["verifier", context.info_name], context.command.callback.__annotations__
    for parameter in sorted(context.command.params, key=lambda each: each.param_type_name != "argument"):
        value, is_argument = context.params[parameter.name], parameter.param_type_name == "argument"
        is_typed = context.get_parameter_source(parameter.name).name == "COMMANDLINE"
        if not is_typed or parameter.rich_help_panel == OUTPUT or parameter.name == "scheduler":
            continue
        if isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
            continue
        for each in value if isinstance(value, list | tuple) else [value]:
            text = str(each)
            if _has_path(types[parameter.name]):
                text = "./" * Path(text).name.startswith("-") + Path(text).name
            words += [text] if is_argument else [parameter.opts[0], text]
    return words


def _has_path(annotation: object) -> bool:
    return annotation is Path or any(map(_has_path, get_args(annotation)))
