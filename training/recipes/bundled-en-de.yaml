# The context weights in hf_mhnmt/bundled/en-de.safetensors. First run:
#   python training/recombine_pronouns.py $MHNMT_DATA runs/recombined.en-de.jsonl
output_dir: runs/bundled-en-de
source_lang: en
target_lang: de

model:
  architecture: multihop
  backbone: google-t5/t5-small
  attention: eager  # on a CPU in bf16, its backward pass is the quicker one
  config:
    window: 3
    share_hops: false  # weights for each distance make it easy to learn that the nearest noun wins
    hop_rank: 12
    revision_rounds: 3
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0

data:
  max_sentence_tokens: 64
  train:
    - path: $MHNMT_DATA/contrapro/contrastive_train.en-de.jsonl.gz
      target_context: references
      distractors: true
      repeat: 2
      weight: 0.1
      contrast_weight: 8
    - path: runs/recombined.en-de.jsonl
      target_context: references
      weight: 0.1
      contrast_weight: 8
    - {path: $MHNMT_DATA/msctd/train.en-de.jsonl.gz, fraction: 0.12, weight: 0.1}
    - {path: $MHNMT_DATA/bcontrast/train.en-de.jsonl.gz, fraction: 0.05, weight: 0.1}
    - {path: $MHNMT_DATA/europarl/train.en-de.jsonl.gz, fraction: 0.2, weight: 0.1}

drafts:
  num_beams: 1
  batch_size: 128
  precision: bf16

training:
  num_train_epochs: 1
  batch_tokens: 600
  learning_rate: 3e-3
  lr_scheduler_type: linear
  warmup_steps: 30
  distillation: 1.0
  bf16: true
  use_cpu: true
  logging_steps: 20
  save_steps: 200

card:
  license: apache-2.0
