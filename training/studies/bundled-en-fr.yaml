# The bundled English-French model against its backbone, with the default precision and search.
target_lang: fr
tests:
  TED: $MHNMT_DATA/ted/test.en-fr.jsonl.gz
  NTREX: $MHNMT_DATA/ntrex/test.en-fr.jsonl.gz
  SCAT: $MHNMT_DATA/scat/contrastive_test.en-fr.jsonl.gz
  Anaphora: $MHNMT_DATA/discevalmt/anaphora.en-fr.jsonl.gz
  Lexical choice: $MHNMT_DATA/discevalmt/lexical_choice.en-fr.jsonl.gz
  MT-GenEval: $MHNMT_DATA/mt_geneval/contrastive_test.en-fr.jsonl.gz
runs:
  t5-small: {model: google-t5/t5-small}
  t5-small-joined:
    {model: google-t5/t5-small, joined: {window: 1}, tests: [SCAT, Anaphora, Lexical choice, MT-GenEval]}
  bundled-no-context: {options: [--no-context], tests: [TED]}
  bundled: {}
