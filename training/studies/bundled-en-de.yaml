# The bundled English-German model against its backbone, with the default precision and search.
target_lang: de
tests:
  TED: $MHNMT_DATA/ted/test.en-de.jsonl.gz
  NTREX: $MHNMT_DATA/ntrex/test.en-de.jsonl.gz
  ContraPro: $MHNMT_DATA/contrapro/contrastive_test.en-de.jsonl.gz
  ContraCAT: $MHNMT_DATA/contracat/contrastive_test.en-de.jsonl.gz
  MT-GenEval: $MHNMT_DATA/mt_geneval/contrastive_test.en-de.jsonl.gz
runs:
  t5-small: {model: google-t5/t5-small}
  t5-small-joined: {model: google-t5/t5-small, joined: {window: 1}, tests: [ContraPro, ContraCAT, MT-GenEval]}
  bundled-no-context: {options: [--no-context], tests: [TED]}
  bundled: {}
