"""Runs the command line as `python -m evocf`."""

from evocf.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
