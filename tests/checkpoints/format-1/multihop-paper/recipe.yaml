format_version: 1
output_dir: multihop-paper
target_lang: de
model:
  architecture: multihop
  backbone: transformer
  form: paper
data:
  train: [../../../../examples/corpus/train.en-de.jsonl]
training:
  max_steps: 200
  batch_tokens: 500
  learning_rate: 1e-2
  save_strategy: "no"
