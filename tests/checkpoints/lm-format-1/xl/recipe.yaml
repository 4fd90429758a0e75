format_version: 1
output_dir: xl
model:
  architecture: highway_lm
  config: {backbone: xl, d_model: 16, layers: 2, ffn_dim: 32, attention_heads: 2, segment_length: 16,
    initializer_range: 0.2, highway_form: gated_attention, memory_length: 8, max_distance: 12}
data:
  unit: character
  train: ../../../../examples/text/train.txt
training:
  max_steps: 300
  learning_rate: 1e-2
  save_strategy: "no"
