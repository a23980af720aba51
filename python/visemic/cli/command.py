"""A `visemic` command: a class whose fields are typer options."""

from dataclasses import dataclass
from typing import dataclass_transform, get_type_hints

import typer
from typer.core import TyperArgument, TyperCommand, TyperOption

from visemic.cli.program import Program, converted


@dataclass_transform(kw_only_default=True)
class Command(Program):
    def __init_subclass__(cls) -> None:
        cls.program = f"visemic {cls.__name__.lower()}"
        cls.__doc__ = cls.__doc__ or " "  # else dataclass spends time inventing one
        dataclass(cls, kw_only=True, eq=False, repr=False, match_args=False)

    @classmethod
    def declared(cls) -> TyperCommand:
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command(cls.program)(cls)
        command = typer.main.get_command(app)
        assert isinstance(command, TyperCommand)
        return command

    @classmethod
    def parse(cls, arguments: list[str]) -> "Command | None":
        """Values are converted here because typer would load pydantic, which is slow to start."""
        declared = cls.declared()
        context = typer.Context(declared, info_name=cls.program, help_option_names=["-h", "--help"])
        try:
            given, extra, _ = declared.make_parser(context).parse_args(list(arguments))
        except typer.TyperException as error:
            raise cls.usage_error(error.format_message().rstrip(".")) from None
        if given.get("help"):
            print(cls._help(declared))
            return None
        if extra:
            raise cls.usage_error(f"'{extra[0]}' is one argument too many")
        types = get_type_hints(cls)
        values = {}
        for parameter in declared.params:
            name, label = str(parameter.name), parameter.opts[0]
            if given.get(name) not in (None, ()):
                values[name] = converted(types[name], given[name], label)
            elif parameter.required:
                missing = label if label[0] == "-" else parameter.metavar or label
                raise cls.usage_error(f"{missing} is missing")
        return cls(**values)

    @classmethod
    def _help(cls, declared: TyperCommand) -> str:
        """Typer's own would break the examples' lines, and show Python's types."""
        arguments = [p for p in declared.params if isinstance(p, TyperArgument)]
        options = [p for p in declared.params if isinstance(p, TyperOption)]
        usage = [str(argument.metavar) for argument in arguments]
        usage += [f"{option.opts[0]} {option.metavar}" for option in options if option.required]
        rows = [(str(argument.metavar), str(argument.help)) for argument in arguments]
        rows += [
            (f"{', '.join(option.opts)} {option.metavar or ''}".rstrip(), str(option.help))
            for option in sorted(options, key=lambda option: not option.required)
        ]
        return cls.help([*usage, "[options]"], rows)
