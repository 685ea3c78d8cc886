"""The whole checker, with every kind of proof:  python check.py DIR [--require-all]

Its source is in the folder `checker` beside this file. As a script, it needs only that folder and Python 3.11.
"""

import sys

if __name__ == "__main__" and not __package__:
    if not sys.flags.safe_path:
        del sys.path[0]
    from importlib import import_module
    from pathlib import Path

    home = Path(__file__).resolve().parent
    # A copy of this one file must not run whatever lies beside it, such as in a certificate's folder.
    if home.parts[-2:] != ("verifier", "certificate") or (home / "certificate.json").exists():
        print("This file runs only where verifier keeps it. Run it there, or use `verifier check`.", file=sys.stderr)
        sys.exit(2)
    sys.path.append(str(home))
    sys.exit(import_module("checker.command").main(sys.argv[1:]))

from verifier.certificate.checker.certificate import Certificate
from verifier.certificate.checker.command import main
from verifier.certificate.checker.reading import Rejected

__all__ = ["Certificate", "Rejected", "main"]

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
