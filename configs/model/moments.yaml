defaults: [_atomistic, _self_]

name: moments
domain: atoms
about: many-body products of spherical harmonics, after MACE and Allegro

width: 32
depth: 1 # rounds after the first
degree: 2 # the highest degree of the harmonics, up to 4
products: 16 # the channels in which harmonics are multiplied

interactions:
  - {_target_: pairs, degree: "${model.degree}"}
  - {_target_: moments, degree: "${model.degree}", products: "${model.products}"}
  - repeat: ${model.depth}
    equivariant:
      - {_target_: angles, degree: "${model.degree}", products: "${model.products}"}
      - {_target_: moments, degree: "${model.degree}", products: "${model.products}", relay: true}
