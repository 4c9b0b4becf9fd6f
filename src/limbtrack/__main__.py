"""`python -m limbtrack`."""

from limbtrack.cli.main import main

if __name__ == "__main__":
    main()
