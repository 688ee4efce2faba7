"""The ``surrolab`` command. Each subcommand imports what it needs when it runs."""

import gc
from typing import Any

import click

from surrolab.cli.book import build, copy, params
from surrolab.cli.campaign import conclude, suggest, validate
from surrolab.cli.teaching import capstone, mark


class Program(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Show the library's complaints about bad input as messages, without a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (ValueError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.filename:
                message = f"{error.filename2 or error.filename}: {error.strerror}."
            raise click.ClickException(message) from error


@click.group(
    cls=Program,
    commands=[build, params, copy, validate, suggest, conclude, mark, capstone],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="surrolab")
def main() -> None:
    """Choose the next costly experiment with Gaussian processes."""
    gc.set_threshold(100_000)  # loading the libraries makes many objects, and no garbage
