# The weights in hf_mhnmt/bundled/en-fr.safetensors. `make bundled-en-fr` prepares the data, trains and installs them.
output_dir: runs/bundled-en-fr
source_lang: en
target_lang: fr

model:
  architecture: multihop
  backbone: google-t5/t5-base
  config:
    adapter_rank: 8
    window: 3
    context_mode: concat
    distance_penalty: 1.0
    # The decoder learns agreement from the earlier translations. Guidance brings what the source has to say.
    source_hops: false
    draft_attention: false
    hop_rank: 16
    guidance: 1.0
    guidance_margin: 2.0  # the adapters make the joined reading speak more surely
    revision_rounds: 3
    dropout: 0.0
    attention_dropout: 0.0
    activation_dropout: 0.0
    label_smoothing: 0.0

data:
  max_sentence_tokens: 80
  target_context: references
  sentence_train:  # for the adapters, which write the drafts and make the joined reading
    - runs/joined/concise.en-fr.jsonl
    - runs/joined/prose.en-fr.jsonl
    - runs/joined/spoken.en-fr.jsonl
    - runs/joined/news.en-fr.jsonl
    - runs/joined/everyday.en-fr.jsonl
    - $MHNMT_DATA/cocoa/train.en-fr.jsonl.gz
    - $MHNMT_DATA/ui_labels/train.en-fr.jsonl.gz
    - {path: $MHNMT_DATA/godot/train.en-fr.jsonl.gz, fraction: 0.4}
    - {path: runs/joined/senses.en-fr.jsonl, weight: 0.2, contrast_weight: 4}
    - {path: runs/joined/genders.en-fr.jsonl, weight: 0.2, contrast_weight: 4}
    # These often say du or tu, which the drafts are not to learn.
    - &joined {path: runs/joined/words.en-fr.jsonl, weight: 0.05, contrast_weight: 4}
    - {<<: *joined, path: runs/joined/people.en-fr.jsonl, fraction: 0.5}
    - {<<: *joined, path: runs/joined/things.en-fr.jsonl, fraction: 0.25}
    - {<<: *joined, path: runs/joined/impersonal.en-fr.jsonl, fraction: 0.2}
  train:
    - &contrastive
      path: runs/written/things.en-fr.jsonl
      fraction: 0.5
      distractors: true
      weight: 0.03
      contrast_weight: 8
    - {<<: *contrastive, path: $MHNMT_DATA/scat/contrastive_train.en-fr.jsonl.gz, fraction: 0.25}
    - {<<: *contrastive, path: runs/written/impersonal.en-fr.jsonl, fraction: 0.25}
    - {<<: *contrastive, path: runs/written/genders.en-fr.jsonl, fraction: 0.5, distractors: false, contrast_weight: 4}
    - {<<: *contrastive, path: runs/everyday/scat.en-fr.jsonl, fraction: 0.2, distractors: false}
    # With no weight, a corpus only teaches the second pass to leave ordinary text as it is.
    - {path: runs/written/spoken.en-fr.jsonl, fraction: 0.2, weight: 0}
    - {path: runs/written/prose.en-fr.jsonl, fraction: 0.15, weight: 0}

sentence_training:
  batch_tokens: 800
  learning_rate: 2e-3
  adapter_strength: 0.6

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
