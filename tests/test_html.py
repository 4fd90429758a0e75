"""HTML's signs, controls, icons, options, languages and directions. lxml says what a browser would see."""

import re

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_in import backwards, rewritten, rotated, sentences_of

from hf_mhnmt.documents.parts import FormatError


@pytest.mark.parametrize("sign", ["*", "×", "→", "&raquo;", "†", "🎈", "!", "12", "[3]", "<i>+</i>", "…"])
@pytest.mark.parametrize("tag", ["a", "b", "button", "x-key"])
@pytest.mark.parametrize("layout", ["It is free.{} Go on now.", "Close it with {} or wait.", "{} Close it", "Go on{}"])
def test_a_sign_stays_inside_its_tags(layout, tag, sign):
    pair = f"<{tag} id=s>{sign}</{tag}>"
    result = rewritten(layout.format(pair), "html", backwards)
    assert pair in result and not re.search("Go on|Close|free", result)


def test_a_mark_that_clings_to_a_word_is_no_word_but_a_number_is():
    assert sentences_of("It is free.<a>1</a> Take <b>2</b> pears<b>!</b> Press <b>×</b>.", "html") == [
        *["It is free.", "Take 2 pears", "Press ⟦<b>×</b>⟧."]
    ]
    assert rewritten("Save <b>50%</b> now", "html", {"Save 50% now": "Spare 50 % jetzt"}) == "Spare <b>50 %</b> jetzt"
    assert rewritten("Go <a title=Next>→</a> on", "html", rotated) == "Tb <a title=Arkg>→</a> ba"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("Press <button>Send</button> when <x-y>the name</x-y> is right.", ["Press Send when the name is right."]),
        ("<button>Send</button> posts the form.", ["Send posts the form."]),
        ("Tick <b><label>I agree</label></b>", ["Tick I agree"]),
        ("It costs <output>12</output> euros.", ["It costs 12 euros."]),
        ("Use <button>Yes</button> or <button>No</button>.", ["Use Yes or No."]),
        ("Wait <input> minutes.", ["Wait ⟦<input>⟧ minutes."]),
        ("Show <select><option>All</select> rows", ["Show ⟦<select><option>All</select>⟧ rows", "All"]),
        ("<button>Save</button> <button>save all</button>\n<x-y>Close</x-y>", ["Save", "save all", "Close"]),
        ("Actions <button>Save</button><button>Close</button>", ["Actions", "Save", "Close"]),
        ("<span>Two files</span> <button>Clear</button> <a>Help</a>", ["Two files", "Clear", "Help"]),
        ("Sort by: <button>Name</button>", ["Sort by:", "Name"]),
        ("<label>First name <input></label><label>Town <input></label>", ["First name", "Town"]),
        ("First name <input> Last name <input>", ["First name", "Last name"]),
        ("<label><input type=checkbox> I accept the <a>terms</a></label>", ["I accept the terms"]),
        (
            "Some words <x-card>Big title<p>More words</p></x-card> end here",
            ["Some words", "Big title", "More words", "end here"],
        ),
    ],
)
def test_a_control_is_part_of_a_sentence_or_stands_alone(page, expected):
    assert sentences_of(page, "html") == expected
    assert sorted(re.findall(r"</?[\w-]+", rewritten(page, "html", backwards))) == sorted(
        re.findall(r"</?[\w-]+", page)
    )


@pytest.mark.parametrize(
    "icon",
    [
        *['<i class="material-icons">delete</i>', "<span class='big material-symbols-rounded'>\n Home\n</span>"],
        *["<mat-icon>home</mat-icon>", "<v-icon>mdi-home</v-icon>", '<i class="icon">arrow_back</i>'],
        *["<span style=\"font-family: 'Material Icons'\">face</span>", '<div class="material-icons">menu</div>'],
    ],
)
def test_an_icons_name_is_copied(icon):
    assert rewritten(f"{icon} Remove it.", "html", rotated) == f"{icon} Erzbir vg."
    assert rewritten(f"Click {icon} to go.", "html", rotated) == f"Pyvpx {icon} gb tb."


def test_what_only_stands_near_an_icon_is_translated():
    page = '<i class=material-icons title=Bin>delete</i><p><span class="icon-label">save</span><p class=icon>Go on'
    assert sentences_of(page, "html") == ["Bin", "save", "Go on"]


@pytest.mark.parametrize("end", ["</option>", "", "\n"])
@pytest.mark.parametrize("menu", ["select", "datalist"])
def test_an_option_submits_what_it_did(menu, end):
    options = ["<option>Small", '<OPTION title=Big>\n Fish &amp;  "chips" ', "<option value=l>Large", "<option>42"]
    page = f"<{menu}><optgroup label=Sizes>{end.join(options)}{end}</{menu}><p>Next"
    result = lxml.html.fromstring(rewritten(page, "html", rotated))
    assert [(each.get("value"), each.text.split()[0]) for each in result.iter("option")] == [
        *[("Small", "Fznyy"), ('Fish & "chips"', "Svfu"), ("l", "Ynetr"), (None, "42")]
    ]
    assert rewritten(page, "html", str) == page


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (
            "<div lang=fr>Oui<p lang=en title=Hi>Yes <i lang=fr>non</i></p>Oui</div>",
            "<div lang=fr>Oui<p lang=de title=Uv>Lrf <i lang=fr>non</i></p>Oui</div>",
        ),
        ("<p lang=fr>Il dit <q lang=en-GB>yes</q> ici</p>", "<p lang=fr>Il dit <q lang=de>lrf</q> ici</p>"),
        ("<html lang=fr><p>Oui<p lang=en>Yes", "<html lang=fr><p>Oui<p lang=de>Lrf"),
        ("<html lang=fr><p>Mislabelled", "<html lang=de><p>Zvfynoryyrq"),
        ("<div translate=no><p lang=en>Brand</div>", "<div translate=no><p lang=en>Brand</div>"),
        ("<p xml:lang=fr>Oui</p>", "<p xml:lang=fr>Oui</p>"),
    ],
)
def test_the_nearest_language_decides(page, expected):
    assert rewritten(page, "html", rotated, target="de") == expected


@pytest.mark.parametrize("target", ["ar", "he", "fa", "ur", "dv", "az-Arab"])
def test_a_right_to_left_target_turns_the_page(target):
    page = "<html lang=en><body><p>Yes<pre>x;</pre><div lang=fr>Oui<p lang=en>No</div><input dir=ltr><p dir=auto>So"
    result = lxml.html.fromstring(rewritten(page, "html", rotated, target=target))
    assert [each.get("dir") for each in result.iter()] == ["rtl", None, None, "ltr", "ltr", "rtl", "ltr", "auto"]
    assert rewritten("<div><p>Yes</div>", "html", rotated, target=target) == '<div dir="rtl"><p>Lrf</div>'
    assert rewritten("<html dir='LTR'>", "html", rotated, target=target) == "<html dir='rtl'>"


def test_a_page_is_turned_back_from_right_to_left():
    page = "<html lang=he dir=rtl><p>שלום<p dir=ltr>555<p lang=ar>نعم"
    expected = '<html lang=en dir=ltr><p>שלום<p dir=ltr>555<p dir="rtl" lang=ar>نعم'
    assert rewritten(page, "html", str, source="he", target="en") == expected


def test_fields_cannot_be_nested_without_end():
    with pytest.raises(FormatError, match="fields are nested"):
        sentences_of("<select>" * 150, "html")


PROSE = ["The boat sails", "home now.", "why not", "It is late!"]
COPIED = [
    *["<code>a &lt; b</code>", "<script>if (a<b) go('</p>')</script>", "<!-- a note -->", "<img src='a b.png'>"],
    *["<i class=material-icons>home</i>", "<a href=#n>*</a>", "<button>×</button>", "<span lang=fr>bon jour</span>"],
    *["<pre>as  is</pre>", "<textarea>as is</textarea>", "<input name=town>", "<x-y translate=no>Brand</x-y>"],
]
TAGS = ["b", "a href='x?a=1&b'", "button type=button", "label", "x-card", "div class=Box", "select", "option value=v"]
TREES = st.recursive(
    st.sampled_from(PROSE + COPIED),
    lambda inner: st.builds(
        lambda tag, children, gap: f"<{tag}>{gap.join(children)}</{tag.split()[0]}>",
        st.sampled_from(TAGS),
        st.lists(inner, min_size=1, max_size=4),
        st.sampled_from([" ", "\r\n  "]),
    ),
    max_leaves=8,
)


@given(st.lists(TREES, min_size=1, max_size=4).map(" ".join), st.sampled_from([rotated, backwards]))
def test_all_that_is_not_prose_survives_and_all_prose_is_translated(page, translate):
    result = rewritten(page, "html", translate)
    assert sorted(re.findall(r"<[^<>]*>", result)) == sorted(re.findall(r"<[^<>]*>", page))
    assert [result.count(each) for each in COPIED] == [page.count(each) for each in COPIED]
    assert not any(each in result for each in PROSE)
    assert rewritten(page, "html", str) == page
