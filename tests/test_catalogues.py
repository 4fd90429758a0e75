"""Placeholders and plural forms. Babel reads the results, and so does GNU msgfmt where it is installed."""

import io
import re
import shutil
import subprocess

import pytest
from babel.messages.pofile import read_po
from hypothesis import given
from hypothesis import strategies as st
from stand_in import rewritten, rotated, sentences_of

from hf_mhnmt.documents.parts import FormatError

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
PLACEHOLDERS = {
    "c": ["%m", "%<PRIu64>", "%08<PRIx32>", "%-10.*s", "%zu", "%'lld", "% d", "%%"],
    "objc": ["%@", "%lu"],
    "python": ["%(user name)s", "%(n)05.1f", "%(a)a"],
    "python-brace": ["{name}", "{a.b[0]}", "{n:>{width}}"],
    "go": ["%q", "%v", "%+v", "%T", "%6.2f", "%w"],
    "ruby": ["%<name>s", "%{name}", "%<sum>.2f", "%-5<n>d"],
    "java": ["{0}", "{1,number,integer}", "{2,date,dd MMM}", "'{'", "'{name}'"],
    "java-printf": ["%,d", "%tY", "%b", "%n", "%S"],
    "csharp": ["{0}", "{1,-8:N2}"],
    "javascript": ["%s", "%j", "%d"],
    "php": ["%'*10s", "%b", "%05.1f"],
    "perl": ["%vd", "%s", "%lu"],
    "perl-brace": ["{name}", "{n}"],
    "sh": ["$n", "${file}", "$HOME"],
    "qt": ["%1", "%L2"],
    "qt-plural": ["%n", "%Ln"],
    "kde": ["%1", "%2"],
    "boost": ["%1%", "%|2$+5|"],
    "lua": ["%q", "%5.1f"],
    "rust": ["{}", "{:?}", "{name:>8}"],
    "gcc-internal": ["%qs", "%qD", "%<static inline%>", "%wd", "%m"],
    "tcl": ["%s", "%ld"],
    "awk": ["%s", "%i"],
    "scheme": ["~a", "~s", "~%"],
    "object-pascal": ["%0:s", "%1:d"],
}


def entry(flag, message, plural=None):
    fields = f'msgid_plural "{plural}"\nmsgstr[0] ""\nmsgstr[1] ""' if plural else 'msgstr ""'
    return "\n" + f"#, {flag}-format\n" * bool(flag) + f'msgid "{message}"\n{fields}\n'


def messages(text):
    return [each for each in read_po(io.BytesIO(text.encode()), abort_invalid=True) if each.id]


def filled(flag, message, translate):
    return messages(rewritten(HEADER + entry(flag, message), "po", translate))[0].string


def backwards(text):
    return " ".join(reversed(rotated(text).split(" ")))


@pytest.mark.parametrize(("flag", "placeholder"), [(f, each) for f, found in PLACEHOLDERS.items() for each in found])
def test_a_placeholder_follows_its_flag(flag, placeholder):
    assert sentences_of(entry(flag, f"Take {placeholder} home."), "po") == [f"Take ⟦{placeholder}⟧ home."]
    assert filled(flag, f"Take {placeholder} home.", rotated) == f"Gnxr {placeholder} ubzr."


@pytest.mark.parametrize("placeholder", ["%m", "%<PRIu64>", "%q", "%+v", "%[2]s", "%<name>s", "%Y"])
def test_common_placeholders_need_no_flag(placeholder):
    assert filled("", f"Take {placeholder} home.", rotated) == f"Gnxr {placeholder} ubzr."


def test_an_address_or_a_tag_stays_whole_around_a_placeholder():
    source = r"See <a href=\"%(url)s\">the map</a> at https://example.net/%(id)s/view now."
    assert (
        filled("python", source, rotated) == 'Frr <a href="%(url)s">gur znc</a> ng https://example.net/%(id)s/view abj.'
    )


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        *[(flag, "l'an %%5 {a} $b") for flag in ("c", "go", "ruby", "java-printf", "boost", "gcc-internal")],
        *[(flag, "l'an %5 {{a}} $b") for flag in ("python-brace", "csharp", "rust")],
        *[("java", "l''an %5 '{'a'}' $b"), ("perl-brace", "l'an %5 (a) $b"), ("sh", "l'an %5 {a} ＄b")],
        *[("qt", "l'an % 5 {a} $b"), ("no-c", "l'an %5 {a} $b"), ("", "l'an %5 {a} $b")],
    ],
)
def test_the_models_signs_are_escaped_as_the_language_needs(flag, expected):
    assert filled(flag, "Go", lambda _: "l'an %5 {a} $b") == expected


def test_what_is_escaped_already_is_not_escaped_again():
    assert sentences_of(entry("java", "Don''t open ''{0}''."), "po") == ["Don't open '⟦{0}⟧'."]
    assert filled("java", "Don''t open ''{0}''.", rotated) == "Qba''g bcra ''{0}''."
    assert filled("c", "Now %d%% of 100%% done", rotated) == "Abj %d%% bs 100%% qbar"
    assert filled("python-brace", "Use {{name}} or {{{x}}}", rotated) == "Hfr {{name}} be {{{x}}}"
    assert filled("c", "Save 5%!", rotated) == "Fnir 5%!"


def test_the_branches_of_a_java_choice_are_translated():
    source = "Found {0,choice,0#no boats|1#one boat|1<{0,number} boats} here."
    assert filled("java", source, rotated) == "Sbhaq {0,choice,0#ab obngf|1#bar obng|1<{0,number} obngf} urer."
    assert filled("java", "{0,choice,0#None|1#One}", lambda _: "l'un|e") == "{0,choice,0#l’un¦e|1#l’un¦e}"


def test_flags_may_be_on_several_lines():
    source = '#, java-format\n#, no-wrap\nmsgid "Go"\nmsgstr ""\n'
    assert rewritten(source, "po", lambda _: "l'an").endswith("msgstr \"l''an\"\n")


@pytest.mark.parametrize(
    ("flag", "source", "expected"),
    [
        ("c", "%s has %<PRIu64>", "%2$<PRIu64> unf %1$s"),
        ("go", "%q has %v", "%[2]v unf %[1]q"),
        ("java", "{0} has {1}", "{1} unf {0}"),
        ("python", "%(a)s has %(b)d", "%(b)d unf %(a)s"),
        ("c", "%s has %m", "%m unf %s"),
        ("c", "%s has %*d", "%s unf %*d"),
        ("python", "%s has %d", "%s unf %d"),
        ("lua", "%q has %d", "%q unf %d"),
        ("rust", "{} has {:?}", "{} unf {:?}"),
    ],
)
def test_placeholders_change_places_only_where_the_language_allows(flag, source, expected):
    assert filled(flag, source, backwards) == expected
    assert filled(flag, source, rotated) == source.replace("has", "unf")


def test_an_ending_does_not_rename_a_variable():
    assert filled("sh", "Ask $user", lambda text: text + "lta") == "Ask $user lta"


def forms(target, singular, plural, rule="", flag="c"):
    header = HEADER + f'"Language: {target}\\n"\n"Plural-Forms: {rule}\\n"\n'
    return list(messages(rewritten(header + entry(flag, singular, plural), "po", str, target=target))[0].string)


@pytest.mark.parametrize(
    ("target", "rule", "expected"),
    [
        *[
            ("de", "", "SP"),
            ("fr", "nplurals=2; plural=(n > 1);", "SP"),
            ("ja", "", "P"),
            ("ru", "", "SPP"),
            ("ar", "", "PSPPPP"),
        ],
        ("lv", "nplurals=3; plural=(n%10==0 || n%100>10 && n%100<20 ? 0 : n%10==1 ? 1 : 2);", "PSP"),
        ("sl", "nplurals=4; plural=(n%100==1 ? 1 : n%100==2 ? 2 : n%100==3 || n%100==4 ? 3 : 0)", "PSPP"),
    ],
)
def test_the_rule_says_which_form_is_the_singular(target, rule, expected):
    assert forms(target, "%d boat", "%d boats", rule) == [{"S": "%d boat", "P": "%d boats"}[each] for each in expected]


@pytest.mark.parametrize(
    ("target", "singular", "plural", "expected"),
    [
        ("de", "One boat", "%d boats", "One boat"),
        ("ru", "One boat", "%d boats", "%d boat"),
        ("fr", "A man has a boat", "A man has %d boats", "A man has %d boat"),
        ("ru", "The last boat", "The last %d boats", "The last %d boats"),
        ("de", "One boat in %s", "%d boats in %s", "%d boat in %s"),
    ],
)
def test_a_form_shows_the_number_where_it_must(target, singular, plural, expected):
    assert forms(target, singular, plural)[0] == expected


def test_only_the_empty_forms_are_filled():
    source = HEADER + '"Language: ar\\n"\n' + entry("c", "%d boat", "%d boats").replace('[0] ""', '[0] "none"')
    assert 'msgstr[0] "none"\nmsgstr[1] "%d obng"\n' in rewritten(source, "po", rotated, target="ar")


@pytest.mark.parametrize(
    "rule",
    [
        "nplurals=2; plural=(n != 1;",
        "nplurals=2; plural=n;",
        "nplurals=2; plural=1/n;",
        "nplurals=2;",
        "nplurals=0; plural=0;",
    ],
)
def test_a_broken_rule_is_refused_at_its_line(rule):
    with pytest.raises(FormatError, match="plural rule is broken") as caught:
        forms("de", "%d boat", "%d boats", rule)
    assert caught.value.offset == len(HEADER + '"Language: de\\n"\n"')


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="GNU gettext is not installed")
@pytest.mark.parametrize("target", ["de", "fr", "ru", "ar", "lv", "ja"])
def test_msgfmt_accepts_every_format(target):
    source = HEADER
    for flag, found in PLACEHOLDERS.items():
        source += entry(flag, f"In {flag.replace('-', ' ')} take {' and '.join(found)} home")
        source += entry(flag, f"One {flag} boat", f"{found[0]} {flag} boats")
    source += entry("python", "One oar", "%d oars") + entry("c", "One oar in %s", "%d oars in %s")
    result = rewritten(source, "po", lambda text: backwards(text) + " l'an 5% {a} %1 $b ~c", target=target)
    command = ["msgfmt", "--check", "--use-fuzzy", "--output-file=-", "-"]
    checked = subprocess.run(command, input=result.encode(), capture_output=True, check=False)
    assert checked.returncode == 0, checked.stderr.decode()


@given(data=st.data(), flag=st.sampled_from(list(PLACEHOLDERS)), newline=st.sampled_from(["\n", "\r\n"]))
def test_only_empty_translations_change_and_they_keep_their_placeholders(data, flag, newline):
    fragments = st.sampled_from([*PLACEHOLDERS[flag], "the boat", "Row home.", "Zoë", "\\n", "\\t", '\\"', "\\\\"])
    words = data.draw(st.lists(fragments, min_size=1, max_size=8))
    kept = '\n# A note\n#: a.c:1\nmsgctxt "verb"\nmsgid  "Row"\nmsgstr "Ru"\n  "dern"\n\n#~ msgid "Old"\n#~ msgstr ""\n'
    source = (HEADER + '"Language: de\\n"\n' + entry(flag, " ".join(words)) + kept).replace("\n", newline)
    result = rewritten(source, "po", rotated, target="de")

    before, after = source.replace("#,", "#, fuzzy,").split(f'msgstr ""{newline}{newline}')
    assert result.startswith(before) and result.endswith(after) and result.count("\n") == result.count(newline)
    message = messages(result)[0]
    prose = "the boat|Row home|Zoë"
    assert re.sub(f"{prose}|{rotated(prose)}", "", message.string) == re.sub(prose, "", message.id)
