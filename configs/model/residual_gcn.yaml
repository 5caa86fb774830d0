name: residual_gcn
domain: graphs
about: for nodes; graph convolutions beside a node's own linear map, in residual blocks
claims: [permutation]

width: 32
depth: 8
dropout: 0.2
input_dropout: auto # the rate on the input; auto is 0.8 from 256 features on, and else 0
normalisation: norm # batch normalisation, layer normalisation or none
choices:
  normalisation: [norm, layer_norm, none]

blocks:
  - {_target_: embed, width: "${model.width}", dropout: "${model.input_dropout}"}
  - _target_: residual
    repeat: ${model.depth}
    layer:
      - _target_: parallel
        branches:
          - {_target_: gcn, width: "${model.width}"}
          - {_target_: linear, width: "${model.width}", bias: false}
      - ${model.normalisation}
      - relu
      - {_target_: byte_dropout, rate: "${model.dropout}"}
invariant: {_target_: aggregate, by: mean}
