"""python -m fitcheck"""

from fitcheck.cli.main import main

main()
