# The second stage of hf_mhnmt/bundled/en-de.safetensors. It adds hops over the earlier source sentences, which tell a
# person's gender and a word's sense.
output_dir: runs/bundled-en-de-source
source_lang: en
target_lang: de
seed: 43

model:
  architecture: multihop
  backbone: runs/bundled-en-de
  config: {source_hops: true, guidance: 1.0}

data:
  max_sentence_tokens: 32
  target_context: references
  train:
    - &contrastive
      path: runs/written/things.en-de.jsonl
      fraction: 0.27
      distractors: true
      weight: 0.03
      contrast_weight: 8
    - {<<: *contrastive, path: $MHNMT_DATA/contrapro/contrastive_train.en-de.jsonl.gz, fraction: 0.15}
    - {<<: *contrastive, path: runs/written/impersonal.en-de.jsonl, fraction: 0.12}
    - {<<: *contrastive, path: runs/written/people.en-de.jsonl, fraction: 0.85, distractors: false, contrast_weight: 5}
    - {<<: *contrastive, path: runs/written/words.en-de.jsonl, fraction: 0.8, distractors: false, contrast_weight: 3}
    - {path: runs/written/spoken.en-de.jsonl, fraction: 0.15, weight: 0}
    - {path: runs/written/prose.en-de.jsonl, fraction: 0.15, weight: 0}

training:
  num_train_epochs: 1
  batch_tokens: 400
  learning_rate: 5e-3
  lr_scheduler_type: linear
  warmup_steps: 10
  distillation: 1.0
  frozen_int8: true
  use_cpu: true
  logging_steps: 10
  save_steps: 50

card:
  license: apache-2.0
