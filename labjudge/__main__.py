from labjudge.cli import main

main()
