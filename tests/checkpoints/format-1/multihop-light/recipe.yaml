format_version: 1
output_dir: multihop-light
target_lang: de
model:
  architecture: multihop
  backbone: transformer
  config: {hop_rank: 2, gate_rank: 2}
data:
  train: [../../../../examples/corpus/train.en-de.jsonl]
training:
  max_steps: 30
  batch_tokens: 500
  learning_rate: 1e-2
  save_strategy: "no"
