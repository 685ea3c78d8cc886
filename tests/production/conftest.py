from tests.cli.conftest import files as files
