from fmdesk.cli.main import main

main()
