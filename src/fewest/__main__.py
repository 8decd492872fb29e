"""Lets ``python -m fewest`` do what the ``fewest`` command does."""

from fewest.cli import main

if __name__ == "__main__":
    main()
