# What earns the gain: the multi-hop model against its controls, ablations and baselines, on the same examples.
target_lang: fr
recipe: training/recipes/context-study.yaml
options: [--exact, --beams=1, --guidance=0]
tests:
  TED: $MHNMT_DATA/ted/test.en-fr.jsonl.gz
  SCAT: $MHNMT_DATA/scat/contrastive_test.en-fr.jsonl.gz
  Anaphora: $MHNMT_DATA/discevalmt/anaphora.en-fr.jsonl.gz
runs:
  multi-hop: {train: []}
  t5-small: {model: google-t5/t5-small}
  no-context: {train: [model.architecture=transformer, model.config.adapter_rank=11]}
  joined: &joined
    train:
      - model.architecture=transformer
      - model.config.adapter_rank=11
      - data.max_sentence_tokens=192
      - training.batch_tokens=900
    joined: {window: 1, separator: " | "}
  joined-slower:
    <<: *joined
    train:
      - model.architecture=transformer
      - model.config.adapter_rank=11
      - data.max_sentence_tokens=192
      - training.batch_tokens=900
      - training.learning_rate=2e-3
  window-0: {train: [model.config.window=0]}
  window-1: {train: [model.config.window=1]}
  window-2: {train: [model.config.window=2]}
  window-4: {train: [model.config.window=4]}
  concat: {train: [model.config.context_mode=concat]}
  hierarchical: {train: [model.config.context_mode=hierarchical]}
  right-to-left: {train: [model.config.direction=right_to_left]}
  drafts: {train: [data.target_context=drafts]}
  ca-transformer: {train: [model.context_preset=ca-transformer]}
  ca-han: {train: [model.context_preset=ca-han]}
  cadec: {train: [model.context_preset=cadec]}
