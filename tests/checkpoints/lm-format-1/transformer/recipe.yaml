format_version: 1
output_dir: transformer
model:
  architecture: highway_lm
  config: {backbone: transformer, d_model: 16, layers: 2, ffn_dim: 32, attention_heads: 2, segment_length: 16,
    initializer_range: 0.2, highway_form: highway, highway_layers: [0]}
data:
  unit: byte
  train: ../../../../examples/text/train.txt
training:
  max_steps: 300
  learning_rate: 1e-2
  save_strategy: "no"
