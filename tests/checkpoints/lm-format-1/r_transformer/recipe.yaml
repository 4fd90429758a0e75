format_version: 1
output_dir: r_transformer
model:
  architecture: highway_lm
  config: {backbone: r_transformer, d_model: 16, layers: 2, ffn_dim: 32, attention_heads: 2, segment_length: 16,
    initializer_range: 0.2, highway_activation: tanh, rnn_window: 3}
data:
  unit: word
  train: ../../../../examples/text/train.txt
training:
  max_steps: 300
  learning_rate: 1e-2
  save_strategy: "no"
