# The weights in hf_mhnmt/bundled/en-fr-small.safetensors. `make bundled-en-fr-small` prepares the data, trains and installs them.
output_dir: runs/bundled-en-fr-small
source_lang: en
target_lang: fr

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
    guidance_margin: 3.0  # with less, context changes words that were right, such as an article
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0
    label_smoothing: 0.0

data:
  max_sentence_tokens: 96
  sentence_train:  # for the adapters, which write the drafts and make the joined reading
    - runs/joined/concise.en-fr.jsonl
    - runs/joined/prose.en-fr.jsonl
    - runs/joined/spoken.en-fr.jsonl
    - runs/joined/news.en-fr.jsonl
    - runs/joined/everyday.en-fr.jsonl
    - $MHNMT_DATA/ui_labels/train.en-fr.jsonl.gz
    - {path: runs/joined/senses.en-fr.jsonl, weight: 0.2, contrast_weight: 4}
    - {path: runs/joined/genders.en-fr.jsonl, weight: 0.2, contrast_weight: 4}
    # These often say du or tu, which the drafts are not to learn.
    - &joined {path: runs/joined/words.en-fr.jsonl, weight: 0.05, contrast_weight: 4}
    - {<<: *joined, path: runs/joined/people.en-fr.jsonl, fraction: 0.5}
    - {<<: *joined, path: runs/joined/things.en-fr.jsonl, fraction: 0.6}
    - {<<: *joined, path: runs/joined/impersonal.en-fr.jsonl, fraction: 0.4}
  train:
    - &contrastive
      path: $MHNMT_DATA/scat/contrastive_train.en-fr.jsonl.gz
      target_context: references
      distractors: true
      repeat: 2
      weight: 0.03
      contrast_weight: 8
    - {<<: *contrastive, path: runs/written/things.en-fr.jsonl}
    - {<<: *contrastive, path: runs/written/impersonal.en-fr.jsonl, repeat: 2}
    - {<<: *contrastive, path: runs/written/people.en-fr.jsonl, repeat: 1, distractors: false, contrast_weight: 4}
    - {<<: *contrastive, path: runs/written/words.en-fr.jsonl, repeat: 1, weight: 0.1, contrast_weight: 3}
    - {<<: *contrastive, path: $MHNMT_DATA/mt_geneval/contrastive_validation.en-fr.jsonl.gz, distractors: false}
    - {<<: *contrastive, path: runs/everyday/scat.en-fr.jsonl, distractors: false}
    - {<<: *contrastive, path: runs/everyday/diabla.en-fr.jsonl, distractors: false, repeat: 4}
    - {<<: *contrastive, path: runs/everyday/europarl.en-fr.jsonl, distractors: false, repeat: 1, fraction: 0.6}
    # With no weight, a corpus only teaches the second pass to leave ordinary text as it is.
    - {path: runs/written/concise.en-fr.jsonl, weight: 0}
    - {path: runs/written/spoken.en-fr.jsonl, weight: 0}
    - {path: runs/written/prose.en-fr.jsonl, fraction: 0.6, weight: 0}
    - {path: $MHNMT_DATA/diabla/train.en-fr.jsonl.gz, fraction: 0.2, weight: 0}

drafts:
  num_beams: 1
  precision: int8

sentence_training:
  num_train_epochs: 1
  batch_tokens: 800
  learning_rate: 2e-3
  adapter_strength: 0.6

training:
  num_train_epochs: 0.5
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
