"""Upload a model folder, with its card and code, to the Hugging Face Hub."""

import argparse
from pathlib import Path

from .model_options import hide_weight_bars


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="or a name like bundled:en-de")
    parser.add_argument("repo_id", metavar="REPO_ID", help="such as your-name/your-model; it is created if need be")
    parser.add_argument("--private", action="store_true", default=None, help="make a new repository private")
    parser.add_argument("--revision", metavar="BRANCH", help="push to this branch, which is created if need be")


def run(arguments: argparse.Namespace) -> None:
    from ..bundled import model_location
    from ..hub.push import push_folder

    hide_weight_bars()
    print(push_folder(Path(model_location(arguments.folder)), arguments.repo_id, arguments.private, arguments.revision))
