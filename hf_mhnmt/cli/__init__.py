"""The `mhnmt` command. A sub-command imports torch only when it runs, so that `--help` is instant."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence

from .. import __version__
from ..distributed import leave_processes, process_count
from ..errors import InputError
from . import convert, evaluate, inspect, mine, push, serve, train, translate


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mhnmt", description="Translate documents with context across sentences.")
    parser.add_argument("--version", action="version", version=f"mhnmt {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (translate, serve, convert, train, evaluate, mine, inspect, push):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


class _WithoutRepeats(logging.Filter):
    """Says a piece of news once, however many batches in a row bring it."""

    last = ""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.INFO:
            return True
        previous, self.last = self.last, record.getMessage()
        return previous != self.last


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 2 the user's input or options, 1 anything else."""
    arguments = build_parser().parse_args(argv)
    logger, handler = logging.getLogger("hf_mhnmt"), logging.StreamHandler()
    handler.setFormatter(logging.Formatter("mhnmt: %(message)s"))
    handler.addFilter(_WithoutRepeats())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    is_callers_group = process_count() > 1
    try:
        status = arguments.run(arguments) or 0
        if not is_callers_group:
            leave_processes()
        return status
    except InputError as error:
        logger.error(f"error: {error}")
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        logger.error(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        logger.error("interrupted")
        return 1
    finally:
        logger.removeHandler(handler)


__all__ = ["main"]
