# One-to-many CLSR with the settings of Zhang et al. (2021), for 8 GPUs. The paper has all 99 languages of OPUS-100; add
# a line for each. For many-to-one, set target_lang: en here and give each corpus a source_lang.
output_dir: runs/clsr-opus100

model:
  architecture: clsr
  preset: base
  vocab_size: 64000
  vocab_sentences: 4000000
  config: {routing_budget: 0.3, attention_dropout: 0.1, activation_dropout: 0.1}

data:
  max_sentence_tokens: 100
  sampling_temperature: 5
  train:
    - {path: "hf:Helsinki-NLP/opus-100:de-en:train", target_lang: de}
    - {path: "hf:Helsinki-NLP/opus-100:en-fr:train", target_lang: fr}
    - {path: "hf:Helsinki-NLP/opus-100:en-ru:train", target_lang: ru}
    - {path: "hf:Helsinki-NLP/opus-100:en-zh:train", target_lang: zh}
    - {path: "hf:Helsinki-NLP/opus-100:af-en:train", target_lang: af}
    - {path: "hf:Helsinki-NLP/opus-100:be-en:train", target_lang: be}
    - {path: "hf:Helsinki-NLP/opus-100:en-ga:train", target_lang: ga}
    - {path: "hf:Helsinki-NLP/opus-100:en-yi:train", target_lang: yi}
  validation:
    - {path: "hf:Helsinki-NLP/opus-100:de-en:validation", target_lang: de}
    - {path: "hf:Helsinki-NLP/opus-100:en-fr:validation", target_lang: fr}
    - {path: "hf:Helsinki-NLP/opus-100:en-ru:validation", target_lang: ru}
    - {path: "hf:Helsinki-NLP/opus-100:en-zh:validation", target_lang: zh}
    - {path: "hf:Helsinki-NLP/opus-100:af-en:validation", target_lang: af}
    - {path: "hf:Helsinki-NLP/opus-100:be-en:validation", target_lang: be}
    - {path: "hf:Helsinki-NLP/opus-100:en-ga:validation", target_lang: ga}
    - {path: "hf:Helsinki-NLP/opus-100:en-yi:validation", target_lang: yi}

training:
  max_steps: 600000
  batch_tokens: 3125
  learning_rate: 6.9877e-4  # (d_model * warmup_steps) ** -0.5
  warmup_steps: 4000
  adam_beta2: 0.98
  max_grad_norm: 0
  eval_steps: 10000
  save_steps: 10000
  average_checkpoints: 5
