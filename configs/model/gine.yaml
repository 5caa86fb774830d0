# Unlike the paper: residual layers, edge features through a linear map, and several readouts.
defaults: [_graph_network, _self_]

name: gine
domain: graphs
about: residual GIN with edge features (Hu et al. 2020), cycle counts and random walks

depth: 4
convolution: gine # the layer within each residual block
encodings: [cycles, random_walks]
aggregation: [sum, mean, max]
scaling: norm
dropout: 0.2 # the rate of dropout in the head
node_dropout: 0.0 # the rate of dropout after each convolution
head_depth: 0 # the hidden layers of the head
head_width: 128 # the channels of the head
choices:
  convolution: [gine, sage, gcn, message_passing]

network:
  - equivariant: ["${model.encodings}", {_target_: linear, width: "${model.width}"}]
    nonlinearity: norm_relu
  - repeat: ${model.depth}
    equivariant:
      _target_: residual
      layer:
        - {_target_: "${model.convolution}", width: "${model.width}"}
        - norm_relu
        - {_target_: dropout, rate: "${model.node_dropout}"}
    coarsening: ${model.coarsening}

blocks: ${model.network}
head:
  - ${model.scaling}
  - {_target_: dropout, rate: "${model.dropout}"}
  - repeat: ${model.head_depth}
    equivariant: {_target_: linear, width: "${model.head_width}"}
    nonlinearity: [norm_relu, {_target_: dropout, rate: "${model.dropout}"}]
