# The weights in hf_mhnmt/bundled/en-de-small.safetensors. `make bundled-en-de-small` prepares the data, trains and installs them.
output_dir: runs/bundled-en-de-small
source_lang: en
target_lang: de

model:
  architecture: multihop
  backbone: google-t5/t5-small
  config:
    adapter_rank: 16
    window: 3
    context_mode: concat  # it beats one hop a sentence in docs/results.md
    distance_penalty: 1.0
    hop_rank: 24
    revision_rounds: 3
    guidance: 1.0
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0
    label_smoothing: 0.0

data:
  max_sentence_tokens: 96
  sentence_train:  # for the adapters, which improve the drafts
    - runs/polite/concise.en-de.jsonl
    - runs/polite/prose.en-de.jsonl
    - runs/polite/spoken.en-de.jsonl
    - {path: runs/polite/sentences.en-de.jsonl, fraction: 0.5}
    - {path: runs/polite/msctd.en-de.jsonl, fraction: 0.4}
    - {path: runs/polite/contrapro.en-de.jsonl, fraction: 0.15}
    - {path: runs/polite/bcontrast.en-de.jsonl, fraction: 0.05}
    - {path: $MHNMT_DATA/europarl/train.en-de.jsonl.gz, fraction: 0.08}
  train:
    - &contrastive
      path: $MHNMT_DATA/contrapro/contrastive_train.en-de.jsonl.gz
      target_context: references
      distractors: true
      repeat: 2
      weight: 0.03
      contrast_weight: 8
    - {<<: *contrastive, path: runs/written/things.en-de.jsonl}
    - {<<: *contrastive, path: runs/written/impersonal.en-de.jsonl, repeat: 1}
    - {<<: *contrastive, path: runs/written/people.en-de.jsonl, repeat: 1, distractors: false, contrast_weight: 4}
    - {<<: *contrastive, path: runs/written/words.en-de.jsonl, repeat: 1, weight: 0.1, contrast_weight: 3}
    - {<<: *contrastive, path: $MHNMT_DATA/mt_geneval/contrastive_validation.en-de.jsonl.gz, distractors: false}
    - {<<: *contrastive, path: runs/everyday/bcontrast.en-de.jsonl, distractors: false}
    - {<<: *contrastive, path: runs/everyday/europarl.en-de.jsonl, distractors: false}
    - {<<: *contrastive, path: runs/everyday/msctd.en-de.jsonl, distractors: false, repeat: 1}
    # With no weight, a corpus only teaches the second pass to leave ordinary text as it is.
    - {path: runs/written/concise.en-de.jsonl, weight: 0}
    - {path: runs/written/spoken.en-de.jsonl, weight: 0}
    - {path: runs/written/prose.en-de.jsonl, fraction: 0.6, weight: 0}
    - {path: $MHNMT_DATA/msctd/train.en-de.jsonl.gz, fraction: 0.05, weight: 0}

drafts:
  num_beams: 1
  precision: int8

sentence_training:
  num_train_epochs: 1
  batch_tokens: 800
  learning_rate: 2e-3

training:
  num_train_epochs: 0.72
  batch_tokens: 500
  learning_rate: 7e-3
  lr_scheduler_type: linear
  warmup_steps: 20
  distillation: 1.0
  frozen_int8: true
  use_cpu: true
  logging_steps: 25
  save_steps: 250

card:
  license: apache-2.0
