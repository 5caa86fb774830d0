# The paper's second transform, of the features, pays only with a penalty of its own, and is left
# out. The first transform's network and the aggregated features are narrower than the paper's.
name: pointnet
domain: sets
about: DeepSets behind a learned transform of the coordinates (Qi et al. 2017a)
claims: [permutation]

width: 64
depth: 2
features: 512 # the channels that are aggregated
dropout: 0.3

blocks:
  - equivariant:
      _target_: align
      layer:
        - {_target_: linear, width: "${model.width}", bias: false}
        - norm_relu
        - {_target_: aggregate, by: max, width: 128}
        - norm_relu
        - {_target_: linear, width: "${model.width}", bias: false}
        - norm_relu
  - repeat: ${model.depth}
    equivariant: {_target_: linear, width: "${model.width}", bias: false}
    nonlinearity: norm_relu
  - equivariant: {_target_: linear, width: 128, bias: false}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: max, width: "${model.features}"}
head:
  - norm_relu
  - {_target_: linear, width: 256, bias: false}
  - norm_relu
  - {_target_: dropout, rate: "${model.dropout}"}
