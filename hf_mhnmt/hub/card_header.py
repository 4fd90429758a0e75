"""Languages and licences in the forms that the Hub accepts in a card's header."""

import re
from collections.abc import Iterable
from typing import Any

# https://huggingface.co/docs/hub/repositories-licenses
_LICENSES = """
afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0
cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 gemma gfdl gpl gpl-2.0
gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3 llama4 lppl-1.3c mit mpl-2.0 ms-pl
ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""


def license_fields(license: str) -> dict[str, Any]:
    """`Apache 2.0` is `apache-2.0`. A licence that the Hub does not list is `other`, with a name."""
    words = re.findall(r"[a-z0-9.+]+", license.lower())
    identifier = "-".join(word for word in words if word not in ("license", "licence"))
    if known := next((name for name in ("-".join(words), identifier) if name in _LICENSES.split()), None):
        return {"license": known}
    name = "-".join(words).replace("+", "")
    return {"license": "other", "license_name": name} if name else {"license": "other"}


def language_fields(codes: Iterable[str]) -> dict[str, Any]:
    """`language` takes only bare ISO 639 codes, so `pt-BR` is `pt` there and whole in `language_bcp47`."""
    languages, tags = [], []
    for code in codes:
        language, *subtags = re.split("[-_]", code.removesuffix("_XX"))  # XX is mBART's "no region"
        if re.fullmatch("[a-z]{2,3}|code|multilingual", language := language.lower()):
            languages.append(language)
            tags += ["-".join([language, *subtags])] if subtags else []
    return {"language": list(dict.fromkeys(languages)) or None, "language_bcp47": list(dict.fromkeys(tags)) or None}
