"""Markdown's extensions, anchors and emphasis, and MDX. A plain CommonMark parser says what readers would see."""

import re
from urllib.parse import unquote

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from stand_in import backwards, rewritten, rotated, sentences_of

from hf_mhnmt.documents.parts import FormatError


def rendered(text):
    return lxml.html.fromstring(f"<div>{MarkdownIt().enable(['table', 'strikethrough']).render(text)}</div>")


def assert_translates(marked, format_name="markdown"):
    """What is in «guillemets» is prose, and all else is copied."""
    text, expected = (re.sub("(?s)«(.*?)»", change, marked) for change in (r"\1", lambda match: rotated(match[1])))
    for newline in ("\n", "\r\n"):
        assert rewritten(text.replace("\n", newline), format_name, rotated) == expected.replace("\n", newline)


@pytest.mark.parametrize("pair", ["**×**", "[→](next.md)", "*†*", "[\\*](#note)", "~~12~~", "[**🎈**](u)"])
def test_a_sign_stays_inside_its_marks(pair):
    assert pair in rewritten(f"Close it with {pair} or wait.", "markdown", backwards)


@pytest.mark.parametrize("tag", ["pre", "code", "script", "style", "textarea", "svg", "kbd", "select", "your-name"])
@pytest.mark.parametrize("layout", ["«Use a» {} «tag here.»", "{} «tags are good.»", "«Use it.»\n{} «is a tag.»", "{}"])
def test_an_unclosed_tag_does_not_hide_what_follows(layout, tag):
    assert_translates(layout.format(f"<{tag}>") + "\n\n# «Next part»\n\n«More words.»\n")


def test_a_tag_that_is_closed_still_keeps_its_text():
    assert_translates("«A» <pre> «tag.»\n\n<pre>\nas is\n\nand this\n</pre>\n\n«Use» <code>this one</code> «now.»")


@pytest.mark.parametrize(
    "marked",
    [
        "\n \n---\ntitle: Boats\n---\n«Some text»",
        '\n+++\ntitle = "Boats"\n+++\n«Some text»',
        "\n---\n«We have a rule: be kind.»\n\n---\n",
        "«Some text»\n% A comment\n(the-label)=\n# «Boats»\n\n+++\n«See» {ref}`the-label` «and» {py:func}`go` «now.»",
        "«See» {ref}`«the plan» <the-label>` «now.»",
        "```{note} «Good news»\n:class: big box\n\n«It *works*.»\n\n    code here\n```\n«Last words»",
        "````{figure} big boat.png\n---\nname: my boat\n---\n«A boat»\n```python\nimport this\n```\n````\n«Last»",
        "```{image} boat.png\n:alt: «A boat»\n```\n\n:::{toctree}\nfirst page\n:::\n\n```{r setup}\nplot it\n```",
        "- «Item»\n\n  :::{admonition} «My title»\n  «Some text»\n  :::\n- «Next item»",
        ":::tip «Before you begin»\n«Fill the can.»\n:::\n«Then go.»\n::: warning\n- «Be careful»\n:::",
        ':::note[«Your *own* title»]{.big}\n«Text»\n:::\n\n::: {.callout-tip title="«A hint»"}\n«Text»\n:::',
        '!!! note "«Good news»"\n    «First part.»\n\n    «Second part.»\n\n        code here\n\n«Last words»',
        '???+ tip inline end\n\n    - «An item»\n\n    === "«One tab»"\n\n        «Its text»',
        "!!! note\n«Not indented»",
        '> !!! note "«In a quote»"\n>     «Some text»\n\n> [!warning]- «Own title»\n> «Some text»',
        "/// note | «A title»\n«Some text»\n///\n\n::: package.module\n",
    ],
)
def test_extensions(marked):
    assert_translates(marked)


@pytest.mark.parametrize("name", ["markdown", "mdx"])
@pytest.mark.parametrize(
    "marked",
    [
        "«It is»\n$$\nx = some words\n+ \\frac{a}{b}\n\n= the rest\n$$ (label)\n«in the end.»",
        "- «Item»\n\n  $$\n  speed\n  - drag\n  $$\n\n> $$\n> speed\n> - drag\n> $$\n\n«Last words»",
        "«So» $$\nx\n$$\n«is all»\n$$\ny\n$$\n\n$$\n\n«No maths»\n\n$$",
        "\\begin{align*}\nspeed &= b \\\\\n\n- drag\n\\end{align*}\n«Words»\n\n\\[\nspeed \\\\[2pt]\n+ drag\n\\]",
        "«So» \\(\\alpha + bc\\) «is small.»\n\n«See» [@smith2020, p. 4] «and press» ++ctrl+del++ «now.»",
        "[^a]: «First part.»\n\n    «Second part.»\n[^b]: «Ibid»",
        '«Words»\n*[HTML]: «Markup language»\n\n--8<-- "some file.md"\n\n:param size: «How big»',
    ],
)
def test_maths_footnotes_and_citations(marked, name):
    assert_translates(marked, name)


@pytest.mark.parametrize(
    "tags", [("{% highlight sh %}", "{% endhighlight %}"), ("{{< highlight sh >}}", "{{< /highlight >}}")]
)
def test_code_between_template_tags_is_copied(tags):
    assert_translates("«Run this»\n{}\necho good day\n\nmake all\n{}\n«Then rest.»".format(*tags))


def test_escaped_brackets_around_words_are_prose():
    assert sentences_of(r"Go \(or stay\) now.", "markdown") == ["Go (or stay) now."]


def heading_ids(page):
    """As GitHub gives them."""
    seen = []
    for heading in page.xpath("//h1|//h2|//h3"):
        slug = re.sub(r"[^\w\- ]", "", heading.text_content().lower()).replace(" ", "-")
        yield [f"{slug}-{seen.count(slug)}" if slug in seen else slug, *heading.xpath(".//@id")]
        seen.append(slug)


def link_targets(text):
    page = rendered(text)
    headings = list(heading_ids(page))
    names = [unquote(href.partition("#")[2]) for href in page.xpath("//a/@href")]
    return [next((number for number, ids in enumerate(headings) if name in ids), None) for name in names]


LINKED = """\
[One](#weekly-tasks) [Two][ref] <a href="#notes-1">Three</a> [Four](<#caf%C3%A9--bar> "Title")

# Weekly tasks
## Notes ##
## Notes
Café & *bar*
---
> ### What's [new](#notes) in `v2.0`?

<h2 align="center">In HTML</h2>

## No link

[Five](README.md#in-html)

[ref]: #whats-new-in-v20
"""


@pytest.mark.parametrize("translate", [rotated, backwards, {"Weekly tasks": "Wöchentliche Aufgaben"}])
def test_links_still_find_their_headings(translate):
    result = rewritten(LINKED, "markdown", translate)
    assert link_targets(result) == link_targets(LINKED) == [0, 4, 2, 3, 1, 5]
    assert list(heading_ids(rendered(result)))[-1][1:] == []


def test_a_heading_gets_an_anchor_only_if_it_needs_one():
    assert rewritten(LINKED, "markdown", str) == LINKED
    assert_translates("[«Go»](#boats) [«on»](#oars)\n\n# «Boats» {#boats}\n\n(oars)=\n# «Oars»")
    assert '# <a id="cafe-bar"></a>' in rewritten("[Go](#cafe-bar)\n# Café & bar", "markdown", rotated)  # as in MkDocs


@pytest.mark.parametrize(
    ("source", "translations", "expected"),
    [
        (
            "**Note:** do not go.",
            {"Note: do not go.": "注意：不要走。", "Note:": "注意：", "do not go.": "不要走。"},
            "**注意**：不要走。",
        ),
        (
            'Say **"yes"** now.',
            {'Say "yes" now.': "现在说「好」吧。", '"yes"': "「好」", "Say now.": "现在说吧。"},
            "现在说「**好**」吧。",
        ),
        (
            "It is _big_ now.",
            {"It is big now.": "它现在很大了。", "big": "大", "It is now.": "它现在很了。"},
            "它现在很*大*了。",
        ),
        (
            "Hi **all!** Go on.",
            {"Hi all!": "大家好！", "all!": "好！", "Hi": "大家", "Go on.": "继续。"},
            "大家**好！** 继续。",
        ),
    ],
)
def test_emphasis_beside_chinese_punctuation(source, translations, expected):
    assert rewritten(source, "markdown", translations) == expected


MARKED = [
    "**Note:**",
    "*big*",
    '_"so good"_',
    "__well__",
    "~~(old)~~",
    "**`code`**",
    "***all***",
    "**[a link](u)**",
    "*×*",
]


@given(
    st.lists(st.sampled_from([*MARKED, "and then", "it"]), min_size=1, max_size=5),
    st.sampled_from(["", "。", "「", "」", "'", "!", "→", "-"]),
)
def test_emphasis_stays_emphasis_whatever_stands_beside_it(words, gap):
    def unspaced(text):
        return re.sub("[a-zA-Z]", lambda letter: chr(0x4E00 + ord(letter[0])), text).replace(" ", gap)

    source = "Say " + " ".join(words)
    before, after = rendered(source), rendered(rewritten(source, "markdown", unspaced))
    assert sorted(each.tag for each in after.iter()) == sorted(each.tag for each in before.iter())
    assert not set(after.text_content()) & set("*_~")


MDX = """\
---
title: Not prose
---
import {
  Tabs,

  TabItem,
} from '@theme/Tabs';
export const meta = {
  title: 'Some } words',

  text: `More

  words`,
};

# «Choose a season» {#season}

{/* A comment's

    long text */}

<Tabs
  values={[{label: 'Spring time', run: () => a > b}]}
  title="Not known to be prose"
>
  <TabItem value="a">
    «Sow the *beans* now.»

    - «Water them»
  </TabItem>
  <TabItem value="b">«First tab»</TabItem>
  <TabItem value="c">«Second tab»</TabItem>
</Tabs>

«It belongs to» {owner.name + "}"} «and» <Link to="/a b">«the team»</Link>{/* why */}«.»

<img src={require("./a b.png")} title={name} alt="«A boat»" />
<span className="material-icons">home</span>

{items.map((item) => (
  <li>Don't touch {item}</li>
))}

<CodeBlock>npm run build</CodeBlock>

<>«Last words»</>
"""


def test_mdx():
    assert_translates(MDX, "mdx")
    found = sentences_of(re.sub("[«»]", "", MDX), "mdx")
    assert {"First tab", "Second tab", 'It belongs to ⟦{owner.name + "}"}⟧ and the team.'} <= set(found)


@pytest.mark.parametrize("output", ["{a}", "<A b />", "import a", "export it", "a < b }"])
def test_the_models_text_never_becomes_jsx(output):
    result = rewritten("Some words", "mdx", lambda _: output)
    assert not re.search(r"(?<!\\)[{}<]|^import|^export", result)
    assert rendered(result).text_content().strip() == output


@pytest.mark.parametrize("broken", ["{a", "Some {words", "export const a = {"])
def test_unclosed_javascript_is_refused_at_its_line(broken):
    text = f"# Title\r\n\r\n{broken}\r\n\r\nMore words"
    with pytest.raises(FormatError, match="never closed") as caught:
        sentences_of(text, "mdx")
    assert text.count("\n", 0, caught.value.offset) == 2


PROSE = ["The boat sails", "home now.", "**why not**", "[It is late](a_b.md)"]
INLINE = {
    "markdown": ["`a  b`", "<pre>", "{ref}`a-b`", "[→](u)", "<kbd>Page Up</kbd>", "$x + y$", "<!-- a note -->"],
    "mdx": ["`a {b`", "{user.name}", '<Badge text="so new" n={{a: 1}} />', "{/* a note */}", "[→](u)"],
}
BLOCKS = {
    "markdown": ["(a-label)=", "```{toctree}\nfirst page\n```", "~~~\nsome code\n~~~", "[r]: a/b", "$$\na + b\n$$"],
    "mdx": ["import A from 'a b';", "export const a = {\n\nb: 'c d'}", "<Chart\n  a={[1, 2]}\n/>", "{a &&\n\nb}"],
}
LAYOUTS = [
    "@",
    "## @",
    "- @",
    "> @",
    "a|b\n-|-\n@|1",
    ":::tip @\n@\n:::",
    '!!! note "@"\n\n    @',
    "<Box>\n\n@\n\n</Box>",
]


@pytest.mark.parametrize("name", ["markdown", "mdx"])
@given(data=st.data(), translate=st.sampled_from([rotated, backwards]), newline=st.sampled_from(["\n", "\r\n"]))
def test_all_that_is_not_prose_survives_and_all_prose_is_translated(name, data, translate, newline):
    lines = st.lists(st.sampled_from(PROSE + INLINE[name]), max_size=5).map(lambda words: " ".join(["So", *words]))
    prose = st.builds(lambda layout, line: layout.replace("@", line), st.sampled_from(LAYOUTS), lines)
    text = "\n\n".join(data.draw(st.lists(prose | st.sampled_from(BLOCKS[name]), max_size=6))).replace("\n", newline)
    result = rewritten(text, name, translate)
    for copied in [*INLINE[name], *BLOCKS[name], "](a_b.md)", ":::tip ", '!!! note "', "</Box>", "\n"]:
        assert result.count(copied.replace("\n", newline)) == text.count(copied.replace("\n", newline))
    assert not re.search("boat|home|why|late", result)
    assert rewritten(text, name, str) == text
