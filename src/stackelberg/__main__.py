"""`python -m stackelberg` is the `stackelberg` command."""

from stackelberg.cli.main import main

if __name__ == "__main__":
    main()
