"""How library code tells its caller what is happening, without printing."""


class Reporter:
    """Discards everything. The command line passes a subclass that prints."""

    tracing = False
    """Whether traces are wanted; loops over many files can skip making them."""

    def trace(self, text: str) -> None:
        """Report a line of the progress that HTK prints under -T."""

    def set_tracing(self, tracing: bool) -> None:
        """Turn traces on or off from here on, as a script's own command asks."""

    def show(self, text: str) -> None:
        """Report something that the user asked to see."""

    def warn(self, number: int, text: str) -> None:
        """Report one of HTK's numbered warnings."""

    def notice(self, text: str) -> None:
        """Report something the user must see, such as a list of the files left out."""

    def progress(self, step: str, done: int, total: int) -> None:
        """Report how far a long step has come."""


class Recorder(Reporter):
    """Keeps traces and notices, for another process to report."""

    def __init__(self, tracing: bool) -> None:
        self.tracing, self.messages = tracing, list[tuple[str, str]]()

    def trace(self, text: str) -> None:
        if self.tracing:
            self.messages.append(("trace", text))

    def notice(self, text: str) -> None:
        self.messages.append(("notice", text))


def replay(messages: list[tuple[str, str]], reporter: Reporter) -> None:
    for kind, text in messages:
        getattr(reporter, kind)(text)


SILENT = Reporter()
