"""`python -m wayside`."""

from wayside.cli.main import main

main()
