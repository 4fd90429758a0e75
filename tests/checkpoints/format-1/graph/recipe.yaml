format_version: 1
output_dir: graph
target_lang: de
model:
  architecture: graph
  preset: tiny
  vocab_size: 420
  config: {embedding_dim: 12, relation_dim: 4, graph_dim: 8, encoder_dim: 12, decoder_dim: 24, decoder_layers: 2, dropout: 0.0}
data:
  train: [../../../../examples/corpus/train.en-de.jsonl]
training:
  max_steps: 500
  batch_tokens: 500
  learning_rate: 3e-2
  save_strategy: "no"
