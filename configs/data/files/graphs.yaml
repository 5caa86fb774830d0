# @package _global_
defaults: [/data/_graphs, _self_]

data:
  domain: graphs
  about: "your own: a table of SMILES, an SDF, a TU dataset, GraphML, or one graph with labelled nodes"
  smiles: null # the column of SMILES, if several could be it
  attributes: true # whether a TU dataset's continuous attributes are inputs
  edges: null # the table of edges, where data.path is a table of nodes
  id: null # the column of the table of nodes that the edges refer to
  batch_size: 64
# Chosen on the validation parts of BBBP and ESOL, where longer training overfits.
suggested:
  aggregation: [sum, mean, max]
  dropout: 0.2
  presets:
    citations: [{path: "*/ind.*.test.index"}]
    nodes: [{edges: "*"}, {path: "*.npz"}, {path: "*.graphml"}]
    molecules: [
      {path: "*.[ct]sv*"}, {path: "*.txt*"}, {path: "*.smi*"}, {path: "*.sdf"}, {path: "*.xlsx"}, {path: "*.parquet"},
    ]
optim:
  lr: 0.003
  weight_decay: 1.0
trainer:
  auto_steps: 500
