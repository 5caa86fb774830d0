defaults: [deepsets, _self_]

name: mixer
domain: sets
about: DeepSets whose linear layers mix each point with the set's aggregate

mix: mean # the aggregate that each point is mixed with
choices:
  mix: [sum, mean, max, attention]

blocks:
  - repeat: ${model.depth}
    equivariant: {_target_: mix, width: "${model.width}", by: "${model.mix}"}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
