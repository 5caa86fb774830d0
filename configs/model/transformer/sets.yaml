# @package model
# Unlike the paper's, it embeds each point by an MLP, and pools with several seeds.
name: transformer
domain: sets
about: Set Transformer, with attention through a few learned points (Lee et al. 2019)
claims: [permutation]

width: 64
depth: 2
heads: 4
inducing: 16 # the learned points that attention goes through
seeds: 4 # the learned queries that pool the cloud
dropout: 0.2

blocks:
  - equivariant: {_target_: linear, width: "${model.width}", bias: false}
    nonlinearity: norm_relu
  - equivariant: {_target_: linear, width: "${model.width}", bias: false}
    nonlinearity: norm
  - repeat: ${model.depth}
    equivariant: {_target_: induced_attention, heads: "${model.heads}", inducing: "${model.inducing}"}
invariant: {_target_: attention_pooling, heads: "${model.heads}", seeds: "${model.seeds}"}
head:
  - norm
  - {_target_: dropout, rate: "${model.dropout}"}
