# Adapt a trained model to your own translations. docs/training.md describes the keys.
#   mhnmt train adapt model.backbone=bundled:en-de-small target_lang=de data.train=pairs.tsv output_dir=out
adapt:
  rank: 16
  held_out: 200

training:
  num_train_epochs: 3
  early_stopping_patience: 1
  adapter_strength: 0.5
  batch_tokens: 500
  learning_rate: 2e-3
  lr_scheduler_type: linear
  frozen_int8: true
  logging_strategy: epoch
