"""Install the spaCy pipelines that the tests need into this Python: from spaCy itself, or else from conda-forge."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path
from urllib.request import urlopen

PIPELINES = ("en_core_web_sm", "de_core_news_sm")
VERSION = "3.8.0"


def from_spacy(name):
    from spacy import about

    try:  # spaCy's own request has no time limit
        urlopen(about.__compatibility__, timeout=5).close()
    except OSError:
        return False
    return subprocess.run([sys.executable, "-m", "spacy", "download", name, "--quiet"]).returncode == 0


def from_conda_forge(name):
    if not shutil.which("micromamba"):
        return False
    with tempfile.TemporaryDirectory() as folder:
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", f"{folder}/pipeline"]
        channel = ["--override-channels", "--channel", "conda-forge"]
        if subprocess.run([*create, *channel, f"spacy-model-{name}={VERSION}"]).returncode:
            return False
        record = next(Path(folder).rglob(f"{name}-{VERSION}.dist-info"))
        for part in (record, record.with_name(name)):
            shutil.copytree(part, Path(sysconfig.get_path("purelib"), part.name), dirs_exist_ok=True)
    return True


if __name__ == "__main__":
    for name in PIPELINES:
        if not (find_spec(name) or from_spacy(name) or from_conda_forge(name)):
            print(f"Could not install {name}. Its tests will skip, or fail if $CI is set.", file=sys.stderr)
