name: part_net
domain: sets
about: edge convolutions and maxima over the cloud, for a target at each point (after Wang et al. 2019)
claims: [permutation]

width: 64
depth: 2
neighbours: 16 # the nearest points that each point sees
radii: [0.1, 0.25, 0.6] # of the windows that describe a point's surroundings; the cloud's is 1

blocks:
  - equivariant: {_target_: shape_descriptors, radii: "${model.radii}"}
    nonlinearity: norm
  - equivariant: {_target_: edge_convolution, width: "${model.width}", neighbours: "${model.neighbours}"}
    nonlinearity: norm_relu
  - repeat: ${model.depth}
    equivariant:
      _target_: residual
      layer:
        - {_target_: linear, width: "${model.width}", bias: false}
        - norm_relu
        - {_target_: mix, width: "${model.width}", by: max}
    nonlinearity: norm_relu
invariant: {_target_: aggregate, by: max}
