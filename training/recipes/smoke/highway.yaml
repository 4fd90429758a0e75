# A tiny Highway Transformer on the example corpus. It shows in seconds that training works.
output_dir: runs/smoke-highway
target_lang: de

model:
  architecture: highway
  preset: tiny
  vocab_size: 500
  config: {encoder_layers: 1, decoder_layers: 1, d_model: 64, dropout: 0.0}

data:
  train: [../../../examples/corpus/train.en-de.jsonl]
  validation: [../../../examples/corpus/validation.en-de.jsonl]

training:
  max_steps: 120
  batch_tokens: 400
  learning_rate: 6e-3
  warmup_steps: 15
  logging_steps: 30
  eval_steps: 60
  save_strategy: "no"
