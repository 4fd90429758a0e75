# The Multi-Hop Transformer in the full form of Zhang et al. (2021), on TED talks (IWSLT 2017).
# The sizes and the window are the paper's. The training settings are ours, for 8 GPUs.
output_dir: runs/multihop-ted
target_lang: de

model:
  architecture: multihop
  preset: base
  vocab_size: 16000
  vocab_sentences: 2000000
  config: {window: 3, dropout: 0.3}

data:
  train: $MHNMT_DATA/ted/train.en-de.jsonl.gz
  validation: $MHNMT_DATA/ted/validation.en-de.jsonl.gz

sentence_training:
  max_steps: 20000
  learning_rate: 7e-4

training:
  max_steps: 15000
  batch_tokens: 3125
  learning_rate: 3e-4
  warmup_steps: 4000
  adam_beta2: 0.98
  adam_epsilon: 1e-9
  eval_steps: 1000
  early_stopping_patience: 10
  average_checkpoints: 5
