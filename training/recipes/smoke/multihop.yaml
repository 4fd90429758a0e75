# The paper's whole procedure in miniature: a sentence model, its drafts, then the document model.
output_dir: runs/smoke-multihop
target_lang: de

model:
  architecture: multihop
  preset: tiny
  vocab_size: 500
  config: {encoder_layers: 1, decoder_layers: 1, d_model: 64, dropout: 0.0}

data:
  train: [../../../examples/corpus/train.en-de.jsonl]
  validation: [../../../examples/corpus/validation.en-de.jsonl]

sentence_training:
  max_steps: 120
  learning_rate: 6e-3

training:
  max_steps: 60
  batch_tokens: 400
  learning_rate: 3e-3
  warmup_steps: 15
  eval_steps: 60
  logging_steps: 30
  save_strategy: "no"
