"""Check a certificate written by verifier:  python check.py DIR [--require-all]

Exit status: 0 if the certificate is accepted, 1 if it is rejected, 2 on wrong use or if the check cannot be finished or
printed, and 141 if the reader of a pipe has left. A verdict that has no proof is marked NOT VOUCHED FOR, and the output
then says "accepted in part". With --require-all, such a verdict is a reason to reject.

This file needs only the standard library of Python 3.11, shares no code with the program whose claims it checks, and
decides in exact integers. The format is in verifier's docs/reference/certificate-format.md.

It holds only the parts of the checker that its own certificate needs, so it may reject a valid one of another kind.
Each part opens with what it does, and one that proves something opens with its argument.
"""

import sys

if sys.version_info < (3, 11):  # noqa: UP036
    print("This checker needs Python 3.11 or later.", file=sys.stderr)
    sys.exit(2)
if __name__ == "__main__" and not sys.flags.safe_path:
    del sys.path[0]  # or else a file beside this one, such as json.py, would be run in place of the standard library's
