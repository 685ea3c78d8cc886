"""No value on a command line is silently dropped."""

import pytest
import typer

from tests.cli.commands import document, refusal
from tests.cli.staff import CLASSES
from verifier.cli import app

COMMANDS = typer.main.get_command(app).commands


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_with_one_value_refuses_a_second(name, capsys):
    command = COMMANDS[name]
    arguments = ["train.csv" for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option" and not each.is_flag]
    single = [option for option in options if not option.multiple]
    assert single
    for option in single:
        flag = option.opts[0]
        with pytest.raises(typer.Exit) as stopped:
            command.make_context(name, [*arguments, flag, "1", f"{flag}=2"])
        assert stopped.value.exit_code == 2
        assert f"{flag} takes one value, and was given '1' and '2'" in capsys.readouterr().err


def test_a_second_budget_is_refused():
    assert "--budget takes one value, and was given '5' and '0'" in refusal(f"{CLASSES} --budget 5 --budget 0")


def test_the_same_value_or_flag_may_come_twice_and_lists_add_up():
    twice = document(f"{CLASSES} --budget 2 --budget=2 --standardize --standardize --features hours")["settings"]
    assert (twice["budget"], twice["standardize"]) == (2, True)
    assert twice["features"] == ["years", "rating", "sex", "hours"]
