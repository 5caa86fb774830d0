# Unlike the paper: no link or entropy loss, and one layer assigns clusters from the embeddings.
defaults: [_graph_network, _self_]

name: diffpool
domain: graphs
about: GraphSAGE before and after a learned, soft coarsening (Ying et al. 2018)

clusters: 8 # the nodes after the coarsening
coarse_depth: 2 # layers after the coarsening

blocks:
  - ${model.encodings}
  - repeat: ${model.depth}
    equivariant: {_target_: sage, width: "${model.width}"}
    nonlinearity: norm_relu
    coarsening: ${model.coarsening}
  - coarsening: {_target_: diffpool, clusters: "${model.clusters}"}
  - repeat: ${model.coarse_depth}
    equivariant: {_target_: sage, width: "${model.width}"}
    nonlinearity: norm_relu
