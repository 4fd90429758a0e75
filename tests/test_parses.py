"""From text to edges: spaCy, CoNLL-U, and the alignment of words to pieces."""

import gzip
import sys
from pathlib import Path

import pytest
from graphs import require_parser
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import ByteLevelBPETokenizer, Tokenizer, models, normalizers, pre_tokenizers
from transformers import TokenizersBackend

from hf_mhnmt.models.graph import spacy_parser
from hf_mhnmt.models.graph.configuration_graph import GraphSeq2SeqConfig
from hf_mhnmt.models.graph.conllu_parses import read_conllu, treebank
from hf_mhnmt.models.graph.graph_inputs import GraphBuilder
from hf_mhnmt.models.graph.parses import ParseError, Word, without_spaces
from hf_mhnmt.models.graph.relations import OTHER, SUBWORD


def row(id_, form, head="_", relation="_"):
    return f"{id_}\t{form}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n"


CONLLU = "".join(
    [
        "# newdoc\n\n# text = Er läuft zum Bahnhof.\n",
        row(1, "Er", 2, "nsubj") + row(2, "läuft", 0, "root") + row("2.1", "läuft"),
        row("3-4", "zum") + row(3, "zu", 5, "case") + row(4, "dem", 5, "det"),
        row(5, "Bahnhof", 2, "obl:arg") + row(6, ".", 2, "punct") + "\n",
        row(1, "Gut", 0, "root") + row(2, "!", 1, "punct"),
    ]
)
FIRST = (
    Word(0, 2, 1, "nsubj"),
    Word(2, 7, None, "root"),
    Word(7, 10, 4, "case"),
    Word(7, 10, 4, "det"),
    Word(10, 17, 1, "obl:arg"),
    Word(17, 18, 1, "punct"),
)


@pytest.fixture
def conllu(tmp_path):
    (path := tmp_path / "de.conllu").write_text(CONLLU, encoding="utf-8")
    return path


def word_pieces(*pieces):
    backend = Tokenizer(models.WordPiece({piece: id_ for id_, piece in enumerate(["?", *pieces])}, unk_token="?"))
    backend.normalizer, backend.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    return TokenizersBackend(tokenizer_object=backend)


def named_edges(tokenizer, sentence, prefix="", **options):
    config = GraphSeq2SeqConfig(**options)
    pieces, names = tokenizer(prefix + sentence).tokens(), ["self", "subword", "other", *config.relations]
    (edges,) = GraphBuilder(config, tokenizer)([sentence], prefix)
    return {(pieces[head], names[relation], pieces[dependent]) for head, dependent, relation in edges}


def test_arcs_join_first_pieces_and_the_other_pieces_hang_from_those(conllu):
    tokenizer = word_pieces("los", ":", "er", "lauf", "##t", "zum", "bahn", "##h", "##of", ".")
    assert named_edges(tokenizer, "Er  läuft zum Bahnhof .", prefix="los: ", parses=conllu) == {
        ("lauf", "nsubj", "er"),
        ("lauf", "obl", "bahn"),
        ("lauf", "punct", "."),
        ("bahn", "case", "zum"),
        ("bahn", "det", "zum"),
        ("lauf", "subword", "##t"),
        ("bahn", "subword", "##h"),
        ("bahn", "subword", "##of"),
    }


def test_a_relation_without_an_embedding_is_reported(conllu, tokenizer):
    with pytest.warns(UserWarning, match="lacks the relations case, det, obl:arg, punct,"):
        (edges,) = GraphBuilder(GraphSeq2SeqConfig(parses=conllu, relations=["nsubj"]), tokenizer)(["Gut!"])
    assert {relation for *_, relation in edges} - {SUBWORD} == {OTHER}


@pytest.mark.parametrize(
    ("name", "sentence", "arcs"),
    [
        ("en_core_web_sm", "She bought a lamp.", [("bought", "nsubj", "she"), ("bought", "dobj", "lamp")]),
        ("de_core_news_sm", "Sie kauft eine Lampe.", [("kauft", "sb", "sie"), ("kauft", "oa", "lamp")]),
    ],
)
def test_spacy_finds_subject_and_object(name, sentence, arcs):
    require_parser(name)
    tokenizer = word_pieces("she", "bought", "a", "lamp", ".", "sie", "kauft", "eine", "##e")
    assert set(arcs) <= named_edges(tokenizer, sentence, parser=name)
    assert set(spacy_parser.spacy_parser(name).relations) <= set(GraphSeq2SeqConfig().relations)


@pytest.fixture(scope="module", params=["unigram", "byte-level"])
def builder(request, tokenizer, example_sentences):
    require_parser()
    if request.param == "byte-level":
        (bpe := ByteLevelBPETokenizer()).train_from_iterator(example_sentences, 400, show_progress=False)
        tokenizer = TokenizersBackend(tokenizer_object=Tokenizer.from_str(bpe.to_str()))
    return GraphBuilder(GraphSeq2SeqConfig(), tokenizer)


FRAGMENTS = [
    "I",
    "don't",
    "lamp",
    "xylophone",
    "Größe",
    "😀",
    "日本",
    "e\u0301",
    '"',
    ",",
    ".",
    " ",
    " ",
    "\u00a0",
    "\t",
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_every_piece_of_a_text_hangs_together_with_its_words_root(builder, sentence):
    encoded, (parse,), (edges,) = builder.tokenizer(sentence), builder.parser([sentence]), builder([sentence])
    special = {k for k, id_ in enumerate(encoded.input_ids) if id_ in builder.tokenizer.all_special_ids}
    assert all(head != dependent and not {head, dependent} & special for head, dependent, _ in edges)
    assert all(0 <= end < len(encoded.input_ids) for edge in edges for end in edge[:2])

    letters = [k for k, character in enumerate(sentence) if not character.isspace()]
    written = {k for k, piece in enumerate(encoded.tokens()) if piece.strip("▁Ġ")}
    covers = [encoded.token_to_chars(k) or (0, 0) for k in range(len(encoded.input_ids))]
    reached = {
        min(k for k in written if covers[k][0] <= letters[word.start] < covers[k][1])
        for word in parse
        if word.head is None
    }
    for _ in edges:
        reached |= {dependent for head, dependent, _ in edges if head in reached}
    assert reached >= {k for k in written if sentence[slice(*covers[k])].strip()}


def test_a_lone_space_piece_is_never_a_words_node(tokenizer):
    require_parser()
    sentence = "Xylophones quack."
    assert tokenizer.tokenize(sentence)[0] == "▁"
    edges = named_edges(tokenizer, sentence)
    assert {relation for head, relation, dependent in edges if "▁" in (head, dependent)} == {"subword"}


def test_spacy_parses_new_sentences_in_one_call_and_the_rest_not_again(monkeypatch):
    require_parser()
    parser, calls = spacy_parser.SpacyParser("en_core_web_sm"), []
    pipe = parser.nlp.pipe
    monkeypatch.setattr(parser.nlp, "pipe", lambda texts, **options: calls.append(texts) or pipe(texts, **options))
    first = parser(["It is here.", "We left.", "It  is here. "])
    assert parser(["We left.", "Why?"])[0] == first[1] and first[0] == first[2]
    assert calls == [["It is here.", "We left."], ["Why?"]]

    monkeypatch.setattr(spacy_parser, "CACHED_SENTENCES", 4)
    assert [len(parse) for parse in parser(["a " * count for count in range(1, 9)])] == list(range(1, 9))
    parser(["We left."])
    assert calls[-1] == ["We left."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parser": "xx_absent_sm"}, "not installed. Run: python -m spacy download xx_absent_sm$"),
        ({"parser": "this"}, "not installed"),  # a package that is no pipeline
        ({"parser": "test.conllu"}, "CoNLL-U files go in `parses`"),
        ({"parser": None}, "names no spaCy pipeline"),
        ({"parses": "absent.conllu"}, "Cannot read absent.conllu"),
    ],
)
def test_a_missing_parser_is_an_error(options, message, tokenizer):
    with pytest.raises(ParseError, match=message):
        GraphBuilder(GraphSeq2SeqConfig(**options), tokenizer)
    assert "this" not in sys.modules


def test_without_spacy_the_error_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ParseError, match="pip install spacy && python -m spacy download de_core_news_sm"):
        spacy_parser.SpacyParser("de_core_news_sm")


def test_a_pipeline_must_parse_the_source_language(tokenizer, tmp_path):
    require_parser()
    with pytest.raises(ParseError, match="parses en, and the source is de"):
        GraphBuilder(GraphSeq2SeqConfig(source_lang="de"), tokenizer)
    import spacy

    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(ParseError, match="has no dependency parser"):
        GraphBuilder(GraphSeq2SeqConfig(parser=str(tmp_path)), tokenizer)


@pytest.mark.parametrize(
    "content",
    [
        CONLLU.encode(),
        CONLLU.replace("\n", "\r\n").encode("utf-8-sig"),
        CONLLU.replace("\n\n", "\n \n\n").encode("utf-16"),
        gzip.compress(CONLLU.rstrip().encode()),
    ],
    ids=["plain", "windows", "utf-16", "gzip"],
)
def test_conllu_as_people_save_it(content, conllu):
    conllu.write_bytes(content)
    second = (Word(0, 3, None, "root"), Word(3, 4, 0, "punct"))
    assert list(read_conllu(conllu)) == [("ErläuftzumBahnhof.", FIRST), ("Gut!", second)]


FORMS = st.text(st.characters(codec="utf-8", exclude_characters="\t\r\n"), min_size=1, max_size=4).filter(
    without_spaces
)


@given(st.lists(st.lists(st.tuples(FORMS, st.integers(0, 9)), min_size=1, max_size=5), min_size=1, max_size=3))
def test_any_written_tree_is_read_back(tmp_path_factory, sentences):
    sentences = [[(form, draw % (k + 1)) for k, (form, draw) in enumerate(words)] for words in sentences]
    blocks = ["".join(row(k, *word, "dep") for k, word in enumerate(words, 1)) for words in sentences]
    (path := tmp_path_factory.getbasetemp() / "any.conllu").write_bytes("\n".join(blocks).encode())
    assert [
        [(text[word.start : word.end], 0 if word.head is None else word.head + 1) for word in parse]
        for text, parse in read_conllu(path)
    ] == [[(without_spaces(form), head) for form, head in words] for words in sentences]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"1\tEr\t_\t_\t_\t_\t2\t", b"1 Er _ _ _ _ 2 ", "line 4: a word has 10 columns"),
        (b"\t2\tnsubj", b"\t_\t_", "line 4: HEAD must be"),
        (b"\t2\tnsubj", b"\t7\tnsubj", "line 4: HEAD 7 is no other word"),
        (b"\t2\tnsubj", b"\t1\tnsubj", "line 4: HEAD 1 is no other word"),
        (b"\n\n1\tGut", b"\n1\tGut", "line 12: the next word's ID is 7"),
        (b"= Er", b"= Sie", "line 3: the words below do not spell"),
        ("\tläuft".encode(), "\tläuft".encode("cp1252"), "line 5: this is not UTF-8"),
        (CONLLU.encode(), b"\n", "has no sentences"),
    ],
)
def test_bad_conllu_is_named_with_its_line(old, new, message, conllu):
    conllu.write_bytes(conllu.read_bytes().replace(old, new))
    with pytest.raises(ParseError, match=f"de.conllu.*{message}"):
        treebank([conllu])


def test_a_text_is_found_however_the_file_divides_it(conllu):
    both, part = treebank([conllu])(["Er läuft zum Bahnhof. Gut!", "zum Bahnhof"])
    assert both == (*FIRST, Word(18, 21, None, "root"), Word(21, 22, 6, "punct"))
    assert part == (Word(0, 3, 2, "case"), Word(0, 3, 2, "det"), Word(3, 10, None, "obl:arg"))
    for absent in ("Er läuft nicht.", "Bahn"):
        with pytest.raises(ParseError, match=rf"no parse of '{absent}' in .*de\.conllu"):
            treebank([conllu])([absent])


def test_a_changed_file_is_read_again(conllu):
    assert treebank([conllu]) is treebank([Path(conllu)])
    conllu.write_text(row(1, "Neu", 0, "root"))
    assert treebank([conllu])(["Neu"]) == [(Word(0, 3, None, "root"),)]


def test_parses_are_not_saved_with_the_config(conllu, tmp_path):
    GraphSeq2SeqConfig(parses=[conllu]).save_pretrained(tmp_path)
    assert "conllu" not in (tmp_path / "config.json").read_text()
    assert GraphSeq2SeqConfig.from_pretrained(tmp_path, parses=[conllu]).parses == [conllu]
