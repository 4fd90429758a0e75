# The Highway Transformer's 6-layer Transformer-XL on the bytes of enwik8, with the settings of its authors' code.
# The batch is for one device. On several, lower it so that they add up to 22.
output_dir: runs/highway-enwik8
language: en

model:
  architecture: highway_lm
  config:
    backbone: xl
    layers: 6
    d_model: 512
    ffn_dim: 2048
    attention_heads: 8
    segment_length: 512
    memory_length: 512
    dropout: 0.1
  inference_config: {segment_length: 80, memory_length: 2100, max_distance: 820}

data:
  unit: byte
  train: $MHNMT_DATA/enwik8/enwik8.zip:train
  validation: $MHNMT_DATA/enwik8/enwik8.zip:validation

training:
  max_steps: 40000
  per_device_train_batch_size: 22
  learning_rate: 2.5e-4
  lr_scheduler_type: cosine
  warmup_steps: 0
  max_grad_norm: 0.25
  eval_steps: 2000
  save_steps: 2000
