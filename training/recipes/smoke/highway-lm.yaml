# A tiny character-level Transformer-XL with highway gates. It shows in seconds that training works.
output_dir: runs/smoke-highway-lm
language: en

model:
  architecture: highway_lm
  config:
    backbone: xl
    layers: 2
    d_model: 32
    ffn_dim: 64
    attention_heads: 2
    segment_length: 24
    memory_length: 24

data:
  unit: character
  train: ../../../examples/text/train.txt
  validation: ../../../examples/text/validation.txt

training:
  max_steps: 150
  per_device_train_batch_size: 8
  learning_rate: 1e-2
  warmup_steps: 20
  logging_steps: 50
  eval_steps: 50
  save_strategy: "no"
