format_version: 1
output_dir: clsr
target_lang: de
model:
  architecture: clsr
  preset: tiny
  vocab_size: 420
  config: {d_model: 24, encoder_layers: 1, decoder_layers: 1, encoder_ffn_dim: 48, decoder_ffn_dim: 48, dropout: 0.0,
    routing_gate_width: 8}
data:
  train:
    - ../../../../examples/corpus/train.en-de.jsonl
training:
  max_steps: 250
  batch_tokens: 500
  learning_rate: 1e-2
  save_strategy: "no"
