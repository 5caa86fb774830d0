name: appnp
domain: graphs
about: for nodes; hidden features that spread by personalised PageRank (Gasteiger et al. 2019)
claims: [permutation]

width: 64
dropout: 0.6
input_dropout: ${model.dropout} # the rate of dropout on the input
normalise: true # whether each node's features are divided by their absolute sum
steps: 10 # the steps of PageRank
restart: 0.15 # the probability that a walk returns to its start

blocks:
  - equivariant: {_target_: embed, width: "${model.width}", dropout: "${model.input_dropout}", normalise: "${model.normalise}"}
    nonlinearity: [relu, {_target_: byte_dropout, rate: "${model.dropout}"}]
  - {_target_: pagerank, steps: "${model.steps}", restart: "${model.restart}"}
invariant: {_target_: aggregate, by: mean}
