# Stays behind the leader, or the actor that goes farthest, from start to end.
shots:
  - chase: {target: hero}
