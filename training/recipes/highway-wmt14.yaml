# wmt14-base.yaml with self-dependency units, for 8 GPUs. The Highway paper trained language models only, so there is no
# published figure for this.
output_dir: runs/highway-wmt14
target_lang: de

model:
  architecture: highway
  preset: base
  vocab_size: 37000
  vocab_sentences: 2000000
  config: {highway_form: sdu, highway_activation: sigmoid, label_smoothing: 0.1}

data:
  train: hf:wmt/wmt14:de-en:train
  validation: hf:wmt/wmt14:de-en:validation

training:
  max_steps: 100000
  batch_tokens: 3125
  learning_rate: 6.9877e-4  # the paper's peak, (d_model * warmup_steps) ** -0.5
  warmup_steps: 4000
  adam_beta2: 0.98
  adam_epsilon: 1e-9
  max_grad_norm: 0
  eval_steps: 5000
  save_steps: 1500
  average_checkpoints: 5
