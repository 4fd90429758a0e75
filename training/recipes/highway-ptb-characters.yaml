# The Highway Transformer on the characters of the Penn Treebank. The sizes, the optimiser and its rate are
# R-Transformer's defaults, which we take the paper to have used. The rate's decay is our choice.
# For the paper's other backbone add model.config.backbone=r_transformer model.config.highway_identity_start=false.
output_dir: runs/highway-ptb-characters
language: en

model:
  architecture: highway_lm
  config:
    backbone: transformer
    layers: 3
    d_model: 512
    ffn_dim: 2048
    attention_heads: 8
    segment_length: 400
    rnn_cell: gru
    rnn_window: 7
    dropout: 0.15
    tie_word_embeddings: false

data:
  unit: character
  train: $MHNMT_DATA/ptb/train.txt.gz
  validation: $MHNMT_DATA/ptb/validation.txt.gz

training:
  num_train_epochs: 100
  per_device_train_batch_size: 16
  optim: sgd
  learning_rate: 2
  lr_scheduler_type: linear
  warmup_steps: 0
  max_grad_norm: 0.15
  load_best_model_at_end: true
