_target_: toy.read
domain: sets
path: null
