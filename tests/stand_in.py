"""Translators that need no model, and the real pipeline around them."""

import codecs
import re
from dataclasses import replace

from tiny import multihop, transformer
from transformers import pipeline

from hf_mhnmt.documents.files import FORMATS
from hf_mhnmt.documents.parts import Conversion
from hf_mhnmt.documents.splicing import Rendering, Sentence, Splitter, splice_all
from hf_mhnmt.portable.sentence_decoder import Hypothesis, SentenceDecoder


def rotated(text):
    """A language in which every word changes and keeps its place."""
    return codecs.encode(text, "rot13")


def backwards(text):
    """A language in which every word changes and the last comes first."""
    return " ".join(reversed(rotated(text).split(" ")))


def spliced(text, format_name, glossary=None, target="en", source="en"):
    parts = FORMATS[format_name].read(text, Conversion(source, target))
    return splice_all(parts, Splitter("en", glossary=glossary))


def sentences_of(text, format_name="text", **options):
    """What the model would be shown, with each literal in ⟦brackets⟧."""
    found = (each for each in spliced(text, format_name, **options).sentences if isinstance(each, Sentence))
    return [s._replace(literals={k: f"⟦{v}⟧" for k, v in s.literals.items()}).shown(s.text) for s in found]


def rewritten(text, format_name, translate, **options):
    """`translate` is a function, or a table in which what is missing stays the same."""
    function = translate if callable(translate) else lambda source: translate.get(source, source)
    splice = spliced(text, format_name, **options)
    found = (each for each in splice.sentences if isinstance(each, Sentence))
    return splice.write(Rendering(function(s.text), {p: function(p) for p in s.phrases}) for s in found)


def keeping_stand_ins(text):
    return re.sub(r"ZX[A-Z]+|X\d+|([A-Za-z])", lambda match: rotated(match[0]) if match[1] else match[0], text)


def decoder_of(pipe, **keywords):
    """The search that a call with these keywords would use."""
    return pipe.translator.decoder(pipe.options_with(**keywords))


def scripted_pipeline(tokenizer, answer=keeping_stand_ins, context=False):
    """The real pipeline around a model that is `answer`. Its `calls` list what each search was given."""

    class Scripted(SentenceDecoder):
        def __call__(self, examples, advance):
            texts = [tokenizer.decode(example["input_ids"], skip_special_tokens=True) for example in examples]
            pipe.calls.append(texts)
            advance(len(texts))
            answers = map(answer, texts, examples) if context else map(answer, texts)
            return [[Hypothesis(text, [], unfinished=False)] for text in answers]

    size = {"vocab_size": len(tokenizer)}
    model = multihop(**size, window=2, revision_rounds=3) if context else transformer(**size)
    pipe = pipeline("translation_en_to_de", model=model, tokenizer=tokenizer)
    pipe.translator, pipe.calls = replace(pipe.translator, decoder_class=Scripted), []
    return pipe
