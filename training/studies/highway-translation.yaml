# Highway gates in a translation model, at equal steps.
target_lang: de
recipe: training/recipes/multi30k-transformer.yaml
tests:
  Validation: $MHNMT_DATA/multi30k/validation.en-de.jsonl.gz
  Test: $MHNMT_DATA/multi30k/test.en-de.jsonl.gz
runs:
  transformer: {train: [&steps training.max_steps=2500, &checks training.eval_steps=250]}
  highway: {train: [*steps, *checks, model.architecture=highway, model.config.highway_identity_start=false]}
  identity-start: {train: [*steps, *checks, model.architecture=highway, model.config.highway_identity_start=true]}
