# The weights in hf_mhnmt/bundled/en-fr.safetensors. `make bundled-en-fr` prepares the data, trains and installs them.
output_dir: runs/bundled-en-fr
source_lang: en
target_lang: fr

model:
  architecture: multihop
  backbone: google-t5/t5-base
  config:
    window: 3
    context_mode: concat
    distance_penalty: 1.0
    # The decoder learns agreement from the earlier translations. Guidance brings what the source has to say.
    source_hops: false
    draft_attention: false
    hop_rank: 16
    guidance: 1.0
    revision_rounds: 3
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0
    label_smoothing: 0.0

data:
  max_sentence_tokens: 40
  target_context: references
  train:
    - &contrastive
      path: runs/written/things.en-fr.jsonl
      fraction: 0.38
      distractors: true
      weight: 0.03
      contrast_weight: 8
    - {<<: *contrastive, path: $MHNMT_DATA/scat/contrastive_train.en-fr.jsonl.gz, fraction: 0.22}
    - {<<: *contrastive, path: runs/written/impersonal.en-fr.jsonl, fraction: 0.25}
    - {<<: *contrastive, path: runs/written/people.en-fr.jsonl, fraction: 0.25, distractors: false, contrast_weight: 4}
    - {<<: *contrastive, path: runs/written/words.en-fr.jsonl, fraction: 0.25, weight: 0.1, contrast_weight: 3}
    - {<<: *contrastive, path: runs/everyday/scat.en-fr.jsonl, fraction: 0.2, distractors: false}
    # With no weight, a corpus only teaches the second pass to leave ordinary text as it is.
    - {path: runs/written/spoken.en-fr.jsonl, fraction: 0.2, weight: 0}
    - {path: runs/written/prose.en-fr.jsonl, fraction: 0.15, weight: 0}

training:
  num_train_epochs: 1
  batch_tokens: 400
  learning_rate: 7e-3
  lr_scheduler_type: linear
  warmup_steps: 10
  distillation: 1.0
  frozen_int8: true
  use_cpu: true
  logging_steps: 10
  save_steps: 50

card:
  license: apache-2.0
