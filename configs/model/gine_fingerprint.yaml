# A fingerprint reads the input's labels, so both branches lie within the invariant layer.
defaults: [gine, _self_]

name: gine_fingerprint
domain: graphs
about: gine beside a fingerprint (Rogers and Hahn 2010), for molecules

bits: 4096 # the length of the fingerprint
radius: 3 # the hops that a hashed neighbourhood spans
bit_dropout: 0.5 # the rate of dropout on the fingerprint

both:
  _target_: concatenate
  branches:
    - ["${model.network}", {_target_: aggregate, by: "${model.aggregation}"}]
    - - {_target_: fingerprint, bits: "${model.bits}", radius: "${model.radius}"}
      - {_target_: dropout, rate: "${model.bit_dropout}"}
      - {_target_: linear, width: "${model.head_width}"}
      - norm_relu

blocks: []
invariant: ${model.both}
