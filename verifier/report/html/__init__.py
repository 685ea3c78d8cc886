"""One self-contained page for a result or an audit. It renders, and never decides."""
