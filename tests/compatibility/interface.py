"""The flags of every command, and the signatures of the public names."""

import dataclasses
import inspect
import re

import verifier
from tests.compatibility import program
from tests.compatibility.plain import Unordered

# Their constructors take private objects, so a program gets them only from a function.
NOT_CONSTRUCTED = {"Model", "Result", "Curve", "Tuning"}


def flags():
    return Unordered({name: _command(command) for name, command in program.commands().items()})


def _command(command):
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    return {
        "arguments": {f"position {place}": True for place in range(len(arguments))},
        "required": Demands(
            [f"position {place}" for place, argument in enumerate(arguments) if argument.required]
            + [option.opts[0] for option in options if option.required]
        ),
        "flags": Unordered(
            {flag: _option(option) for option in options for flag in option.opts + option.secondary_opts}
        ),
    }


def _option(option):
    # Typer's releases keep an option's choices in different places, but every command here lists them in the metavar.
    listed = re.fullmatch(r"[a-z-]+(\|[a-z-]+)+", option.metavar or "")
    choices = [f"={choice}" for choice in listed[0].split("|")] if listed else []
    return Offers(["switch" if option.is_flag else "value", *["repeated"] * option.multiple, *choices])


class Offers(list):
    """What a program may use. It may grow."""


class Demands(list):
    """What a program must give. It may shrink."""


def signatures():
    return Unordered({name: _public(name, getattr(verifier, name)) for name in verifier.__all__})


def _public(name, subject):
    if not inspect.isclass(subject):
        return inspect.signature(subject)
    if issubclass(subject, Exception):
        return Offers(base.__name__ for base in subject.__mro__ if base.__module__ == "builtins")
    described = Unordered() if name in NOT_CONSTRUCTED else Unordered({"(constructor)": inspect.signature(subject)})
    if dataclasses.is_dataclass(subject):
        described["(fields)"] = {field.name: True for field in dataclasses.fields(subject) if field.name[0] != "_"}
    # Properties and attributes may stand in for each other, so python_calls.py holds both, on instances.
    methods = inspect.getmembers(subject, lambda member: inspect.isfunction(member) or inspect.ismethod(member))
    described.update({member: inspect.signature(method) for member, method in methods if not member.startswith("_")})
    return described
