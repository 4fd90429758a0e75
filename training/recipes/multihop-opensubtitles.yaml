# The Multi-Hop Transformer in the full form of Zhang et al. (2021), on OpenSubtitles2018.
# The sizes and the window are the paper's. The training settings are ours, for 8 GPUs.
output_dir: runs/multihop-opensubtitles
target_lang: ru

model:
  architecture: multihop
  preset: base
  vocab_size: 32000
  vocab_sentences: 2000000
  config: {window: 3, dropout: 0.1}

data:
  train: $MHNMT_DATA/opensubtitles/train.en-ru.jsonl.gz
  validation: $MHNMT_DATA/opensubtitles/validation.en-ru.jsonl.gz

sentence_training:
  max_steps: 100000
  learning_rate: 7e-4

training:
  max_steps: 50000
  batch_tokens: 3125
  learning_rate: 3e-4
  warmup_steps: 4000
  adam_beta2: 0.98
  adam_epsilon: 1e-9
  eval_steps: 1000
  early_stopping_patience: 10
  average_checkpoints: 5
