# GraphSeq2Seq at its published size, German to English on TED talks. The paper trains on IWSLT 2014.
# Its training settings are not known, so these are ours, for one GPU.
# It needs a parser: python -m spacy download de_core_news_sm
output_dir: runs/graph-ted-de-en
source_lang: de
target_lang: en

model:
  architecture: graph
  preset: base
  vocab_size: 16000
  config: {parser: de_core_news_sm, dropout: 0.3}
  # The paper starts from word2vec vectors with 200 features:
  # word_vectors: de.vec

data:
  train: $MHNMT_DATA/ted/train.en-de.jsonl.gz
  validation: $MHNMT_DATA/ted/validation.en-de.jsonl.gz

training:
  max_steps: 40000
  batch_tokens: 3000
  learning_rate: 1e-3
  warmup_steps: 2000
  max_grad_norm: 5
  eval_steps: 1000
  early_stopping_patience: 10
