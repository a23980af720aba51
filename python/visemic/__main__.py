from visemic.cli.main import visemic

visemic()
