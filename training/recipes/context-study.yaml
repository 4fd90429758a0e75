# The run that training/studies/context.yaml varies: the paper's defaults in the light form, on frozen t5-small.
# Every run sees the same examples once. `make written` prepares the model-written ones.
output_dir: runs/context-study
source_lang: en
target_lang: fr

model:
  architecture: multihop
  backbone: google-t5/t5-small
  config:
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0
    label_smoothing: 0.0

data:
  max_sentence_tokens: 64
  target_context: references
  train:
    - {path: $MHNMT_DATA/scat/contrastive_train.en-fr.jsonl.gz, fraction: 0.2, weight: 0.1, contrast_weight: 8}
    - {path: runs/written/things.en-fr.jsonl, fraction: 0.25, weight: 0.1, contrast_weight: 8}
    - {path: runs/written/spoken.en-fr.jsonl, fraction: 0.3}
    - {path: $MHNMT_DATA/diabla/train.en-fr.jsonl.gz, fraction: 0.07}

drafts:
  num_beams: 1
  precision: int8

training:
  num_train_epochs: 1
  batch_tokens: 500
  learning_rate: 8e-3
  lr_scheduler_type: linear
  warmup_steps: 10
  frozen_int8: true
  use_cpu: true
  logging_steps: 20
  save_steps: 1000
