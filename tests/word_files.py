"""Small Word files, and what lxml finds in them."""

import io
from collections import Counter
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
R = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
_REWRITTEN = {"r", "t", "rPr", "proofErr", "lastRenderedPageBreak", "softHyphen", "noBreakHyphen"}


def run(text, look=""):
    return f'<w:r>{look and f"<w:rPr>{look}</w:rPr>"}<w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(each if each.startswith('<') else run(each) for each in content)}</w:p>"


def _relationships(targets):
    listed = "".join(f'<Relationship Id="{role}" Type="{R}/{role}" {target}/>' for role, target in targets.items())
    return f'<Relationships xmlns="{PACKAGE}/relationships">{listed}</Relationships>'


def entries(body, **others):
    """`others` has the content of each further part, by its role."""
    roots = {"document": "document", "header": "hdr", "footer": "ftr"}
    parts = {"document": f"<w:body>{body}</w:body>"} | others
    types = "".join(
        f'<Override PartName="/word/{role}.xml" ContentType="{TYPE}.{role}{".main" * (role == "document")}+xml"/>'
        for role in parts
    )
    default = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    link = {"hyperlink": 'Target="https://example.org/" TargetMode="External"'}
    return {
        "[Content_Types].xml": f'<Types xmlns="{PACKAGE}/content-types">{default}{types}</Types>',
        "_rels/.rels": _relationships({"officeDocument": 'Target="word/document.xml"'}),
        "word/_rels/document.xml.rels": _relationships({role: f'Target="{role}.xml"' for role in others} | link),
    } | {
        f"word/{role}.xml": f'<w:{(root := roots.get(role, role))} xmlns:w="{W}" xmlns:r="{R}">{xml}</w:{root}>'
        for role, xml in parts.items()
    }


def zipped(contents):
    data = io.BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return data.getvalue()


def unzipped(data):
    with ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def name_of(element):
    return etree.QName(element).localname


def structure(xml, ignored=()):
    """Every element but runs and their text, with its attributes and those ancestors that are not `ignored`."""
    found = Counter()
    for element in etree.fromstring(xml).iter("{*}*"):
        path = tuple(name for name in map(name_of, element.iterancestors()) if name not in ignored)
        if name_of(element) not in _REWRITTEN and "rPr" not in path:
            found[name_of(element), path, tuple(element.items()), (element.text or "").strip()] += 1
    return found


def outline(data, entry="word/document.xml"):
    """The content in short: `b[bold]`, `hyperlink[link]`, `footnoteReference[]`."""

    def shown(element):
        name, inner = name_of(element), "".join(map(shown, element))
        if name == "r":
            looks = [name_of(look) for look in element.findall("{*}rPr/*") if name_of(look) != "lang"]
            return f"{'+'.join(looks)}[{inner}]" if looks else inner
        if name in ("t", "rPr"):
            return element.text or ""
        return inner if name in ("document", "body", "p") else f"{name}[{element.text or ''}{inner}]"

    return shown(etree.fromstring(unzipped(data)[entry]))
