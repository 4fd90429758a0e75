# What highway gates buy a language model of characters. The other two backbones get short runs.
recipe: training/recipes/ptb-highway.yaml
tests:
  Test: $MHNMT_DATA/ptb/test.txt.gz
runs:
  plain: {train: [&plain model.config.highway_form=null]}
  sigmoid: {train: []}
  tanh: {train: [model.config.highway_activation=tanh]}
  lowest-layer: {train: ["model.config.highway_layers=[0]"]}
  xl: {against: xl, train: [&xl model.config.backbone=xl, &short training.max_steps=2000, *plain]}
  xl-sigmoid: {against: xl, train: [*xl, *short]}
  r-transformer: {against: r-transformer, train: [&r model.config.backbone=r_transformer, *short, *plain]}
  r-transformer-sigmoid: {against: r-transformer, train: [*r, *short, model.config.highway_identity_start=false]}
